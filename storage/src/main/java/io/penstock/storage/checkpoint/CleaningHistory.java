package io.penstock.storage.checkpoint;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * When compaction first passed each offset, from which a tombstone's lifetime is counted.
 *
 * <pre>
 * count int32, then for each pass, oldest first: end offset int64, time ms int64
 * </pre>
 */
public record CleaningHistory(List<Pass> passes) {
  record Pass(long endOffset, long timeMs) {}

  static final CleaningHistory NONE = new CleaningHistory(List.of());
  private static final int MAX_PASSES = 64;

  static CleaningHistory decode(ByteBuffer in) {
    List<Pass> passes = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      passes.add(new Pass(in.getLong(), in.getLong()));
    }
    return new CleaningHistory(passes);
  }

  int encodedBytes() {
    return Integer.BYTES + passes.size() * 2 * Long.BYTES;
  }

  void encode(ByteBuffer out) {
    out.putInt(passes.size());
    passes.forEach(pass -> out.putLong(pass.endOffset()).putLong(pass.timeMs()));
  }

  /** No key occurs twice below this offset. */
  public long cleanOffset() {
    return passes.isEmpty() ? 0 : passes.getLast().endOffset();
  }

  /** Every offset below the result was first passed at or before {@code timeMs}. */
  public long offsetPassedBy(long timeMs) {
    long offset = 0;
    for (Pass pass : passes) {
      if (pass.timeMs() > timeMs) {
        break;
      }
      offset = pass.endOffset();
    }
    return offset;
  }

  /** Adds a pass. Forgetting an older one only makes its tombstones live as long as the next's. */
  public CleaningHistory with(long endOffset, long nowMs, long expiredOffset) {
    List<Pass> kept = new ArrayList<>(passes);
    kept.removeIf(pass -> pass.endOffset() < expiredOffset);
    if (endOffset > cleanOffset()) {
      kept.add(new Pass(endOffset, nowMs));
    }
    if (kept.size() > MAX_PASSES) {
      int closest = 1;
      for (int i = 2; i < kept.size() - 1; i++) {
        if (spanMs(kept, i) < spanMs(kept, closest)) {
          closest = i;
        }
      }
      kept.remove(closest);
    }
    return new CleaningHistory(kept);
  }

  public CleaningHistory below(long offset) {
    return new CleaningHistory(passes.stream().filter(pass -> pass.endOffset() <= offset).toList());
  }

  private static long spanMs(List<Pass> passes, int middle) {
    return passes.get(middle + 1).timeMs() - passes.get(middle - 1).timeMs();
  }
}
