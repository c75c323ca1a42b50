package io.penstock.broker.replication.simulation;

import io.penstock.broker.replication.LeaderLog;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.status.StatusEntry;
import java.nio.ByteBuffer;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;

/**
 * One-sided reads of a leader's memory. Once granted, they need nothing of the leader and are
 * checked by nobody: they return whatever lies at a position now. Anything can happen between two.
 */
final class SimFeed implements LeaderLog {
  private final World world;
  private final SimBroker self;
  private final SimBroker leader;
  private final int leaderEpoch;
  private final StatusEntry status = new StatusEntry();
  private int position;
  private ByteBuffer batch;

  SimFeed(World world, SimBroker self, SimBroker leader, int leaderEpoch, long offset) {
    this.world = world;
    this.self = self;
    this.leader = leader;
    this.leaderEpoch = leaderEpoch;
    if (!leader.serves(leaderEpoch)) {
      throw new NotLeaderOrFollowerException("No grant");
    }
    if (offset < leader.log.start || offset > leader.log.end) {
      throw new OffsetOutOfRangeException("No grant");
    }
    position = leader.log.positionOf(offset);
    status.readFrom(leader.table, 0);
  }

  @Override
  public boolean next() {
    if (position >= status.position(StatusEntry.Mark.LOG_END)) {
      beforeRead();
      status.readFrom(world.faulty && world.time.chance(0.1) ? tornTable() : leader.table, 0);
      checkStatus();
      if (position >= status.position(StatusEntry.Mark.LOG_END)) {
        return false;
      }
    }
    beforeRead();
    batch =
        position < leader.log.batches.size()
            ? leader.log.batches.get(position)
            : ByteBuffer.allocate(Batch.HEADER_BYTES);
    if (world.faulty && world.time.chance(0.005)) {
      flipBit();
    }
    position++;
    return true;
  }

  @Override
  public void confirm() {
    beforeRead();
    status.readFrom(leader.table, 0);
    checkStatus();
  }

  @Override
  public void reportProgress(long offset) {
    world.send(
        self.id, leader.id, () -> leader.receive(() -> leader.onReport(self, leaderEpoch, offset)));
  }

  private void beforeRead() {
    world.maybeOvertakeReader();
    if (!leader.alive || !world.connects(self.id, leader.id)) {
      throw new NetworkException("The read failed");
    }
  }

  private void checkStatus() {
    if (!status.serving() || status.leaderEpoch() != leaderEpoch) {
      throw new NotLeaderOrFollowerException("The leader has moved on");
    }
  }

  private ByteBuffer tornTable() {
    ByteBuffer torn = world.scratchTable;
    for (int at = 0; at < StatusEntry.BYTES; at += Long.BYTES) {
      torn.putLong(at, (world.time.chance(0.5) ? leader.table : leader.previousTable).getLong(at));
    }
    return torn;
  }

  /**
   * In the top of the base offset or of the epoch, which the CRC does not cover, or in the rest.
   */
  private void flipBit() {
    int size = batch.capacity();
    int[] places = {
      1,
      Batch.PREFIX_BYTES,
      Batch.CHECKSUMMED_FROM + world.time.below(size - Batch.CHECKSUMMED_FROM)
    };
    int at = places[world.time.below(places.length)];
    batch = ByteBuffer.allocate(size).put(0, batch, 0, size);
    batch.put(at, (byte) (batch.get(at) ^ (1 << world.time.below(8))));
  }

  @Override
  public ByteBuffer buffer() {
    return batch;
  }

  @Override
  public int position() {
    return 0;
  }

  @Override
  public int sizeBytes() {
    return batch.capacity();
  }

  @Override
  public boolean mayFollowGap() {
    return true;
  }

  @Override
  public long highWatermark() {
    return status.offset(StatusEntry.Mark.HIGH_WATERMARK);
  }

  @Override
  public long logStartOffset() {
    return status.logStartOffset();
  }
}
