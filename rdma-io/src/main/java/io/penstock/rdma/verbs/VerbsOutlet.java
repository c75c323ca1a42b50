package io.penstock.rdma.verbs;

import io.penstock.rdma.Intake;
import io.penstock.rdma.Outlet;
import io.penstock.rdma.wire.Envelope;
import java.nio.ByteBuffer;

/**
 * Stages the stream in a local twin of the peer's ring, so that room there is room here, and any
 * run of bytes leaves in one write, or in two where it wraps. The last carries the run's length as
 * its immediate. The host learns of it from a completion, which no relaxed write can trail.
 *
 * <p>An immediate takes one of the {@link RunCredits}. Without one, runs grow together.
 */
final class VerbsOutlet implements Outlet {
  /** From here on a run gains more by starting out than by waiting for others to join it. */
  private static final int EAGER_BYTES = 32 * 1024;

  private final VerbsEndpoint endpoint;
  private final VerbsGrant grant;
  private final long dataAddress;
  private final int capacityBytes;
  private final LocalBlocks.Block block;
  private final ByteBuffer twin;

  private final RunCredits credits;

  // Where each unconsumed run ends, and its number among all of the endpoint's.
  private final long[] runEnds;
  private final long[] runNumbers;

  private long runsSent;
  private long runsConsumed;
  private long published;
  private long sent;
  private long lastRequest;

  VerbsOutlet(VerbsEndpoint endpoint, VerbsGrant grant, int dataPosition) {
    this.endpoint = endpoint;
    this.grant = grant;
    dataAddress = grant.address() + dataPosition;
    capacityBytes = grant.length() - dataPosition;
    if (capacityBytes > Intake.MAX_RDMA_CAPACITY_BYTES) {
      throw Envelope.VERBS_GRANT.malformed("its intake holds " + capacityBytes + " bytes");
    }
    credits = endpoint.credits();
    runEnds = new long[credits.perOutlet()];
    runNumbers = new long[runEnds.length];
    block = endpoint.allocate("penstock-outlet", capacityBytes, Ibv.ACCESS_LOCAL_WRITE);
    twin = block.memory().buffer();
  }

  @Override
  public void write(long count, ByteBuffer source, int sourcePosition, int length) {
    int index = (int) count & (capacityBytes - 1);
    int beforeWrap = Math.min(length, capacityBytes - index);
    twin.put(index, source, sourcePosition, beforeWrap);
    if (beforeWrap < length) {
      twin.put(0, source, sourcePosition + beforeWrap, length - beforeWrap);
    }
  }

  @Override
  public void publish(long count) {
    published = count;
    if (published - sent >= EAGER_BYTES) {
      flush();
    }
  }

  @Override
  public boolean flush() {
    if (sent == published && runsConsumed == runsSent) {
      return true;
    }
    SendQueue queue = endpoint.enter();
    try {
      // Even with nothing to send, since this is also how a failed write is noticed.
      int freeSlots = queue.reap();
      if (sent < published && freeSlots >= 2 && credits.allow(runsSent - runsConsumed)) {
        send(queue);
      }
      return sent == published;
    } finally {
      endpoint.exit();
    }
  }

  private void send(SendQueue queue) {
    int length = (int) (published - sent);
    int index = (int) sent & (capacityBytes - 1);
    int beforeWrap = Math.min(length, capacityBytes - index);
    queue.addWrite(block.pinned(), index, beforeWrap, dataAddress + index, grant.key());
    if (beforeWrap < length) {
      queue.addWrite(block.pinned(), 0, length - beforeWrap, dataAddress, grant.key());
    }
    queue.postWithImmediate(Immediate.of(grant.intake(), length));
    lastRequest = queue.posted();
    sent = published;
    runEnds[place(runsSent)] = sent;
    runNumbers[place(runsSent++)] = credits.take();
  }

  private int place(long run) {
    return (int) (run % runEnds.length);
  }

  @Override
  public long sent() {
    return sent;
  }

  @Override
  public void onConsumed(long count) {
    while (runsConsumed < runsSent && runEnds[place(runsConsumed)] <= count) {
      credits.onConsumed(runNumbers[place(runsConsumed++)]);
    }
  }

  @Override
  public void close() {
    // A card whose acknowledgement was lost reads the bytes again.
    endpoint.retire(block, () -> endpoint.hasCompleted(lastRequest));
  }
}
