package io.penstock.bench.load;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/**
 * Records as applications send them: an 8-byte key, one header, and a value of text like JSON whose
 * size is spread log-uniformly from 20 to 1,000 bytes. The key is the record's sequence number.
 */
final class EverydayRecords {
  static final Header HEADER = new RecordHeader("trace", "4bf92f3577b34da6".getBytes(US_ASCII));

  private static final int MIN_BYTES = 20;
  private static final int MAX_BYTES = 1000;
  private static final int DISTINCT_VALUES = 4096;
  private static final List<String> FIELDS =
      List.of("account", "amount", "created_at", "item", "price", "region", "status", "user_id");
  private static final byte[][] TEXTS = texts();

  private EverydayRecords() {}

  /** Threads take sequence numbers in turn, so a number tells who sent it. */
  static Records sentBy(int thread, int threads) {
    // Copies, since sending a value writes its number into it.
    return new Records(Stream.of(TEXTS).map(byte[]::clone).toArray(byte[][]::new), thread, threads);
  }

  /** Copies a value's key into an array of 8 bytes. */
  static byte[] key(byte[] value, byte[] into) {
    System.arraycopy(value, 0, into, 0, Long.BYTES);
    return into;
  }

  private static byte[][] texts() {
    var random = new SplittableRandom(1);
    byte[][] texts = new byte[DISTINCT_VALUES][];
    for (int i = 0; i < texts.length; i++) {
      double spread = Math.pow((double) MAX_BYTES / MIN_BYTES, i / (texts.length - 1.0));
      int sizeBytes = (int) Math.round(MIN_BYTES * spread);
      var text = new StringBuilder();
      while (text.length() < sizeBytes) {
        text.append('"').append(FIELDS.get(random.nextInt(FIELDS.size()))).append("\":");
        text.append(random.nextInt(1_000_000)).append(',');
      }
      texts[i] = Arrays.copyOf(text.toString().getBytes(US_ASCII), sizeBytes);
    }
    return texts;
  }

  /**
   * Fails unless each thread's records are whole and in order in each partition. A key has one
   * partition, so none can come twice, and one that is lost leaves the count short.
   */
  static final class Check extends Records.Check {
    private static final int[] SIZES = Stream.of(TEXTS).mapToInt(text -> text.length).toArray();

    private final int threads;
    private final long[] lowestNext;

    Check(int partitions, int threads) {
      super(0);
      this.threads = threads;
      lowestNext = new long[partitions * threads];
    }

    @Override
    void verify(int partition, long firstWord, long lastWord, int length) {
      int stream = threads == 1 ? partition : partition * threads + (int) (firstWord % threads);
      if (firstWord < lowestNext[stream]
          || lastWord != firstWord
          || length != SIZES[Records.pick(firstWord, SIZES.length)]) {
        throw new IllegalStateException(
            "Expected a record from %d on in partition %d, but got %d to %d of %d bytes"
                .formatted(lowestNext[stream], partition, firstWord, lastWord, length));
      }
      lowestNext[stream] = firstWord + 1;
    }
  }
}
