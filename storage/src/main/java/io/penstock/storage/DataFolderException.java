package io.penstock.storage;

import org.apache.kafka.common.KafkaException;

/** A data folder cannot be used. The message names the cause and the fix. */
public final class DataFolderException extends KafkaException {
  DataFolderException(String message) {
    super(message);
  }

  DataFolderException(String message, Throwable cause) {
    super(message, cause);
  }
}
