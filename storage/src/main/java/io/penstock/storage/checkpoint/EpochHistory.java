package io.penstock.storage.checkpoint;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.EpochEnd;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The offset at which each leader epoch began. Guarded by the log's state.
 *
 * <pre>
 * count int32, then for each, oldest first: epoch int32, start offset int64
 * </pre>
 */
public final class EpochHistory {
  private record Start(int epoch, long offset) {}

  private final List<Start> starts = new ArrayList<>();

  static EpochHistory decode(ByteBuffer in) {
    EpochHistory history = new EpochHistory();
    for (int left = in.getInt(); left > 0; left--) {
      history.starts.add(new Start(in.getInt(), in.getLong()));
    }
    return history;
  }

  int encodedBytes() {
    return Integer.BYTES + starts.size() * (Integer.BYTES + Long.BYTES);
  }

  void encode(ByteBuffer out) {
    out.putInt(starts.size());
    starts.forEach(start -> out.putInt(start.epoch()).putLong(start.offset()));
  }

  public EpochHistory copy() {
    EpochHistory copy = new EpochHistory();
    copy.starts.addAll(starts);
    return copy;
  }

  public int latest() {
    return starts.isEmpty() ? Batch.NO_LEADER_EPOCH : starts.getLast().epoch();
  }

  /** Notes that {@code offset} belongs to {@code epoch}, dropping entries that say otherwise. */
  public void assign(int epoch, long offset) {
    if (epoch < 0 || epoch == latest()) {
      return;
    }
    while (!starts.isEmpty() && (latest() > epoch || starts.getLast().offset() >= offset)) {
      starts.removeLast();
    }
    if (epoch != latest()) {
      starts.add(new Start(epoch, offset));
    }
  }

  public int epochAt(long offset) {
    for (Start start : starts.reversed()) {
      if (start.offset() <= offset) {
        return start.epoch();
      }
    }
    return Batch.NO_LEADER_EPOCH;
  }

  public EpochEnd endOffsetFor(int epoch, long logEndOffset) {
    if (epoch < 0 || epoch > latest()) {
      return EpochEnd.UNDEFINED;
    }
    int floor = epoch;
    for (Start start : starts) {
      if (start.epoch() > epoch) {
        return new EpochEnd(floor, start.offset());
      }
      floor = start.epoch();
    }
    return new EpochEnd(epoch, logEndOffset);
  }

  public void removeFrom(long offset) {
    starts.removeIf(start -> start.offset() >= offset);
  }

  public void removeBelow(long offset) {
    while (starts.size() > 1 && starts.get(1).offset() <= offset) {
      starts.removeFirst();
    }
    if (!starts.isEmpty() && starts.getFirst().offset() < offset) {
      starts.set(0, new Start(starts.getFirst().epoch(), offset));
    }
  }
}
