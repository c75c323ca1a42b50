package io.penstock.bench.load;

/**
 * What a load's topic and records look like.
 *
 * @param valueBytes the size of every value, which has no key; or {@link #MIXED}
 * @param backlogRecords how many records a run for a rate has
 * @param compression the producer's {@code compression.type}
 * @param threads how many share the producer
 */
public record Shape(
    int partitions, int valueBytes, long backlogRecords, String compression, int threads) {
  /** In place of a size: {@link EverydayRecords}, which clients send with default settings. */
  private static final int MIXED = 0;

  public static final Shape SMALL = new Shape(1, 100, 10_000_000, "none", 1);
  public static final Shape LARGE = new Shape(1, 1024, 1_200_000, "none", 1);
  public static final Shape STREAMS = new Shape(16, MIXED, 2_000_000, "none", 1);

  /** Keys, a header, and values of many sizes. */
  public static Shape everyday(int partitions) {
    return new Shape(partitions, MIXED, 3_500_000, "none", 1);
  }

  /** The jobs of a work queue. */
  public static Shape jobs(int partitions) {
    return new Shape(partitions, 100, 3_000_000, "none", 1);
  }

  public Shape compressedBy(String codec) {
    return new Shape(partitions, valueBytes, backlogRecords, codec, threads);
  }

  public Shape sentBy(int threadCount) {
    return new Shape(partitions, valueBytes, backlogRecords, compression, threadCount);
  }

  boolean isEveryday() {
    return valueBytes == MIXED;
  }

  /** The records that one of the threads sends. */
  Records records(int thread) {
    return isEveryday() ? EverydayRecords.sentBy(thread, threads) : new Records(valueBytes);
  }

  Records.Check check() {
    return isEveryday()
        ? new EverydayRecords.Check(partitions, threads)
        : new Records.Check(valueBytes);
  }
}
