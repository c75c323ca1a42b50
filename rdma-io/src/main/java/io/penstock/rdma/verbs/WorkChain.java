package io.penstock.rdma.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Work requests that are posted in one call, and so ring the card's doorbell once. */
final class WorkChain {
  private final QueuePair queuePair;
  private final MemorySegment requests;
  private final MemorySegment gathers;
  private int size;

  WorkChain(QueuePair queuePair, int capacity) {
    this.queuePair = queuePair;
    Arena arena = Arena.ofAuto();
    requests = arena.allocate((long) capacity * Ibv.SendWr.BYTES, Long.BYTES);
    gathers = arena.allocate((long) capacity * Ibv.Sge.BYTES, Long.BYTES);
  }

  int size() {
    return size;
  }

  /** Appends a request, whose completion will have the tag of {@code number}. Aim it next. */
  WorkChain add(long number, int opcode, Pinned local, int position, int length) {
    long gather = (long) size * Ibv.Sge.BYTES;
    gathers.set(JAVA_LONG, gather + Ibv.Sge.ADDR, local.address() + position);
    gathers.set(JAVA_INT, gather + Ibv.Sge.LENGTH, length);
    gathers.set(JAVA_INT, gather + Ibv.Sge.LKEY, local.localKey());
    if (size > 0) {
      requests.set(
          JAVA_LONG, last() + Ibv.SendWr.NEXT, requests.address() + last() + Ibv.SendWr.BYTES);
    }
    size++;
    requests.set(JAVA_LONG, last() + Ibv.SendWr.WR_ID, queuePair.requestId(number));
    requests.set(JAVA_LONG, last() + Ibv.SendWr.NEXT, 0);
    requests.set(JAVA_LONG, last() + Ibv.SendWr.SG_LIST, gathers.address() + gather);
    // To some NICs an element of length zero means 2 GiB.
    requests.set(JAVA_INT, last() + Ibv.SendWr.NUM_SGE, length == 0 ? 0 : 1);
    requests.set(JAVA_INT, last() + Ibv.SendWr.OPCODE, opcode);
    return this;
  }

  /** Gives the last request, a read or a write, its place in the peer's memory. */
  WorkChain aim(long address, int key) {
    requests.set(JAVA_LONG, last() + Ibv.SendWr.WR__RDMA__REMOTE_ADDR, address);
    requests.set(JAVA_INT, last() + Ibv.SendWr.WR__RDMA__RKEY, key);
    return this;
  }

  void aimAtomic(long address, int key, long compareOrAdd, long swap) {
    requests.set(JAVA_LONG, last() + Ibv.SendWr.WR__ATOMIC__REMOTE_ADDR, address);
    requests.set(JAVA_LONG, last() + Ibv.SendWr.WR__ATOMIC__COMPARE_ADD, compareOrAdd);
    requests.set(JAVA_LONG, last() + Ibv.SendWr.WR__ATOMIC__SWAP, swap);
    requests.set(JAVA_INT, last() + Ibv.SendWr.WR__ATOMIC__RKEY, key);
  }

  /** Has the last request, a write, consume one of the peer's receives and hand it a value. */
  void withImmediate(int value) {
    requests.set(JAVA_INT, last() + Ibv.SendWr.OPCODE, Ibv.WR_RDMA_WRITE_WITH_IMM);
    requests.set(JAVA_INT, last() + Ibv.SendWr.IMM_DATA, value);
  }

  /** Posts the requests, if there are any, and returns how many. */
  int post() {
    int count = size;
    size = 0;
    if (count > 0) {
      queuePair.postSend(requests, count);
    }
    return count;
  }

  private long last() {
    return (size - 1L) * Ibv.SendWr.BYTES;
  }
}
