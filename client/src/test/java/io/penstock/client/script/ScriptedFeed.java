package io.penstock.client.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.link.AbortFilter;
import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchBuilder;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.kafka.common.KafkaException;

/** A feed that yields the batches a test adds. */
public final class ScriptedFeed implements Feed {
  public final FeedRequest request;
  public boolean compacted;
  public long highWatermark = -1;
  public KafkaException failure;
  public final AbortFilter aborts = new AbortFilter();

  private final Queue<ByteBuffer> batches = new ArrayDeque<>();
  private ByteBuffer current;
  private boolean aborted;

  ScriptedFeed(FeedRequest request) {
    this.request = request;
  }

  public void add(ByteBuffer batch) {
    batches.add(batch);
  }

  /** Adds a batch whose values are their own offsets in decimal, and returns it. */
  public ByteBuffer add(long baseOffset, int count) {
    ByteBuffer batch = ByteBuffer.allocate(1024);
    BatchBuilder builder = new BatchBuilder();
    builder.reset(batch, 0, batch.capacity());
    for (int i = 0; i < count; i++) {
      builder.append(1, null, Long.toString(baseOffset + i).getBytes(UTF_8));
    }
    batch.limit(builder.seal());
    Batch.assign(batch, 0, baseOffset, request.leaderEpoch());
    add(batch);
    return batch;
  }

  /** A batch of producer 9, which is a marker if it has a key. */
  public static ByteBuffer transactional(long offset, byte[] marker, String value) {
    ByteBuffer batch = ByteBuffer.allocate(128);
    BatchBuilder builder = new BatchBuilder();
    builder.reset(batch, 0, batch.capacity());
    builder.append(1, marker, value.getBytes(UTF_8));
    builder.seal();
    batch.putShort(Batch.CHECKSUMMED_FROM, (short) (marker == null ? 0x10 : 0x30));
    batch.limit(builder.seal(9, (short) 0, 0));
    Batch.assign(batch, 0, offset, 0);
    return batch;
  }

  @Override
  public boolean next() {
    current = batches.poll();
    if (current == null && failure != null) {
      throw failure;
    }
    aborted = current != null && aborts.isAborted(current, 0);
    return current != null;
  }

  @Override
  public ByteBuffer buffer() {
    return current;
  }

  @Override
  public int position() {
    return 0;
  }

  @Override
  public int sizeBytes() {
    return current.limit();
  }

  @Override
  public boolean mayFollowGap() {
    return compacted;
  }

  @Override
  public long highWatermark() {
    return highWatermark;
  }

  @Override
  public long logStartOffset() {
    return -1;
  }

  @Override
  public int leaderEpoch() {
    return request.leaderEpoch();
  }

  @Override
  public void reportProgress(long logEndOffset) {}

  @Override
  public boolean isAborted() {
    return aborted;
  }

  @Override
  public void close() {}
}
