package io.penstock.storage;

import java.nio.file.Path;
import org.apache.kafka.common.errors.KafkaStorageException;

/** Stored records are unreadable or missing. Nothing has been changed on disk. */
public final class LogDamagedException extends KafkaStorageException {
  private final transient Path file;
  private final int position;
  private final long offset;

  public LogDamagedException(Path file, int position, long offset, String reason) {
    super(file + " is damaged at offset " + offset + " (byte " + position + "): " + reason);
    this.file = file;
    this.position = position;
    this.offset = offset;
  }

  public Path file() {
    return file;
  }

  public int position() {
    return position;
  }

  /** The first offset that cannot be trusted. */
  public long offset() {
    return offset;
  }
}
