package io.penstock.rdma.shm;

import io.penstock.rdma.Outlet;
import io.penstock.rdma.linux.Descriptor;
import java.nio.ByteBuffer;

/** Writes straight into the mapping, whose header {@link ShmIntake} draws. */
final class ShmOutlet implements Outlet {
  private final ShmRemoteRegion region;
  private final Descriptor doorbell;
  private final int dataPosition;
  private final int capacityBytes;
  private long published;
  private boolean unflushed;

  ShmOutlet(ShmRemoteRegion region, Descriptor doorbell, int dataPosition) {
    this.region = region;
    this.doorbell = doorbell;
    this.dataPosition = dataPosition;
    capacityBytes = (int) region.length() - dataPosition;
  }

  @Override
  public void write(long count, ByteBuffer source, int sourcePosition, int length) {
    int index = (int) count & (capacityBytes - 1);
    int beforeWrap = Math.min(length, capacityBytes - index);
    region.write(dataPosition + index, source, sourcePosition, beforeWrap);
    if (beforeWrap < length) {
      region.write(dataPosition, source, sourcePosition + beforeWrap, length - beforeWrap);
    }
  }

  @Override
  public void publish(long count) {
    region.writeLong(ShmIntake.PUBLISHED, count);
    published = count;
    unflushed = true;
  }

  @Override
  public boolean flush() {
    // Both words are volatile. The host sets its flag and then reads the count; were our read of
    // the flag to pass our write of the count, each could miss the other.
    if (unflushed && region.readLong(ShmIntake.SLEEPING) != 0) {
      doorbell.signal();
    }
    unflushed = false;
    return true;
  }

  @Override
  public long sent() {
    return published;
  }

  @Override
  public void onConsumed(long count) {}

  @Override
  public void close() {}
}
