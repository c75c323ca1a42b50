package io.penstock.protocol.record;

import java.util.Locale;
import org.apache.kafka.common.errors.CorruptRecordException;

/** Kafka's codecs. */
public enum Compression {
  NONE(0),
  GZIP(1),
  SNAPPY(2),
  LZ4(3),
  ZSTD(4);

  /** Stands for the level that Kafka uses when none is set. */
  public static final int DEFAULT_LEVEL = Integer.MIN_VALUE;

  private static final Compression[] BY_ID = values();

  private final int id;

  Compression(int id) {
    this.id = id;
  }

  /** The codec's number in a batch's attributes. */
  public int id() {
    return id;
  }

  /** The codec's name in {@code compression.type}. */
  public String configName() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static Compression forName(String name) {
    for (Compression compression : BY_ID) {
      if (compression.configName().equalsIgnoreCase(name)) {
        return compression;
      }
    }
    throw new IllegalArgumentException(
        "Unknown compression '" + name + "': use none, gzip, snappy, lz4 or zstd");
  }

  static Compression forId(int id) {
    if (id >= BY_ID.length) {
      throw new CorruptRecordException("The batch names an unknown compression codec, " + id);
    }
    return BY_ID[id];
  }
}
