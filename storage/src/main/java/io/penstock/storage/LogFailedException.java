package io.penstock.storage;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.kafka.common.errors.KafkaStorageException;

/**
 * What is on disk is no longer known, as after a failed fsync: the kernel may have dropped the
 * pages, and a second attempt would report success. The log refuses all further writes.
 */
public final class LogFailedException extends KafkaStorageException {
  public LogFailedException(Path path, IOException cause) {
    super(
        "The disk failed under "
            + path
            + ": "
            + cause.getMessage()
            + ". Check the disk, then restart the broker",
        cause);
  }
}
