package io.penstock.storage;

import org.apache.kafka.common.KafkaException;

/** A data folder cannot be used. The message names the cause and the fix. */
public final class DataFolderException extends KafkaException {
  public DataFolderException(String message) {
    super(message);
  }

  public DataFolderException(String message, Throwable cause) {
    super(message, cause);
  }
}
