package io.penstock.broker.onesided;

import io.penstock.broker.network.Connection;
import io.penstock.broker.onesided.RingReader.GarbageException;
import io.penstock.broker.partition.Duty;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.ArrayListUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls the rings that are in use. An idle ring has its sleeping flag set and is left alone until
 * its doorbell rings, so a duty cycle costs nothing for it. Data agent only.
 */
final class RingDuty implements Duty {
  private static final Logger LOG = LoggerFactory.getLogger(RingDuty.class);
  private static final long MAX_IDLE_NS = TimeUnit.MILLISECONDS.toNanos(100);

  /** A ring's place in the duty. */
  static final class Member {
    private final Ring ring;
    private final Connection connection;
    private boolean polled;
    private boolean closed;
    private long lastWorkNs;

    Member(Ring ring, Connection connection) {
      this.ring = ring;
      this.connection = connection;
    }
  }

  private final ArrayList<Member> polled = new ArrayList<>();
  private final ByteBuffer scratch;
  private final Assemblies assemblies;

  RingDuty(int maxRingBytes, Assemblies assemblies) {
    this.assemblies = assemblies;
    scratch = ByteBuffer.allocateDirect(maxRingBytes);
  }

  void onDoorbell(Member member, long nowNs) {
    if (!member.polled && !member.closed) {
      member.polled = true;
      member.lastWorkNs = nowNs;
      member.ring.setSleeping(false);
      polled.add(member);
    }
  }

  /** After this the ring's memory is never touched again. */
  void close(Member member) {
    member.closed = true;
    member.ring.close();
    polled.remove(member);
  }

  @Override
  public int doWork(long nowNs) {
    int work = 0;
    for (int i = polled.size() - 1; i >= 0; i--) {
      Member member = polled.get(i);
      int done = drain(member, nowNs);
      work += done;
      if (done > 0) {
        member.lastWorkNs = nowNs;
      } else if (nowNs - member.lastWorkNs > MAX_IDLE_NS && !member.ring.isWaiting()) {
        trySleep(i);
      }
    }
    assemblies.evictStalled(nowNs);
    return work;
  }

  @Override
  public boolean prepareToSleep() {
    boolean drained = true;
    for (int i = polled.size() - 1; i >= 0; i--) {
      drained &= trySleep(i);
    }
    return drained;
  }

  @Override
  public void awake() {
    for (int i = 0; i < polled.size(); i++) {
      polled.get(i).ring.setSleeping(false);
    }
  }

  private int drain(Member member, long nowNs) {
    try {
      return member.ring.drain(scratch, nowNs);
    } catch (RuntimeException | OutOfMemoryError e) {
      if (!(e instanceof GarbageException)) {
        LOG.error("Unexpected failure on a ring", e);
      }
      close(member);
      member.connection.close(String.valueOf(e.getMessage()));
      return 1;
    }
  }

  /** Asks for a doorbell, unless there is work. A ring that waits for the broker stays listed. */
  private boolean trySleep(int index) {
    Member member = polled.get(index);
    member.ring.setSleeping(true);
    // The writer publishes its tail and then reads the flag. Were our read of the tail to pass our
    // write of the flag, each could miss the other.
    VarHandle.fullFence();
    if (!member.ring.isDrained()) {
      member.ring.setSleeping(false);
      return false;
    }
    if (!member.ring.isWaiting()) {
      member.polled = false;
      ArrayListUtil.fastUnorderedRemove(polled, index);
    }
    return true;
  }
}
