package io.penstock.storage;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.kafka.common.errors.KafkaStorageException;

/** The disk refused a write, most often because it is full. Nothing was lost; try again later. */
public final class WriteRefusedException extends KafkaStorageException {
  public WriteRefusedException(Path path, IOException cause) {
    super(
        "Cannot write " + path + ": " + cause.getMessage() + ". Check the disk's free space",
        cause);
  }
}
