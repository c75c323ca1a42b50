package io.penstock.rdma.verbs;

import io.penstock.rdma.linux.Struct;

/** Work requests that are posted in one call, and so ring the card's doorbell once. */
final class WorkChain {
  private final QueuePair queuePair;
  private final Struct requests;
  private final Struct gathers;
  private int size;

  WorkChain(QueuePair queuePair, int capacity) {
    this.queuePair = queuePair;
    requests = Struct.allocate(capacity * Ibv.SendWr.BYTES);
    gathers = Struct.allocate(capacity * Ibv.Sge.BYTES);
  }

  int size() {
    return size;
  }

  /** Appends a request, whose completion will have the tag of {@code number}. Aim it next. */
  WorkChain add(long number, int opcode, Pinned local, int position, int length) {
    int gather = size * Ibv.Sge.BYTES;
    gathers.putLong(gather + Ibv.Sge.ADDR, local.address() + position);
    gathers.putInt(gather + Ibv.Sge.LENGTH, length);
    gathers.putInt(gather + Ibv.Sge.LKEY, local.localKey());
    if (size > 0) {
      requests.putLong(last() + Ibv.SendWr.NEXT, requests.address() + last() + Ibv.SendWr.BYTES);
    }
    size++;
    requests.putLong(last() + Ibv.SendWr.WR_ID, queuePair.requestId(number));
    requests.putLong(last() + Ibv.SendWr.NEXT, 0);
    requests.putLong(last() + Ibv.SendWr.SG_LIST, gathers.address() + gather);
    // To some NICs an element of length zero means 2 GiB.
    requests.putInt(last() + Ibv.SendWr.NUM_SGE, length == 0 ? 0 : 1);
    requests.putInt(last() + Ibv.SendWr.OPCODE, opcode);
    return this;
  }

  /** Gives the last request, a read or a write, its place in the peer's memory. */
  WorkChain aim(long address, int key) {
    requests.putLong(last() + Ibv.SendWr.WR__RDMA__REMOTE_ADDR, address);
    requests.putInt(last() + Ibv.SendWr.WR__RDMA__RKEY, key);
    return this;
  }

  void aimAtomic(long address, int key, long compareOrAdd, long swap) {
    requests.putLong(last() + Ibv.SendWr.WR__ATOMIC__REMOTE_ADDR, address);
    requests.putLong(last() + Ibv.SendWr.WR__ATOMIC__COMPARE_ADD, compareOrAdd);
    requests.putLong(last() + Ibv.SendWr.WR__ATOMIC__SWAP, swap);
    requests.putInt(last() + Ibv.SendWr.WR__ATOMIC__RKEY, key);
  }

  /** Has the last request, a write, consume one of the peer's receives and hand it a value. */
  void withImmediate(int value) {
    requests.putInt(last() + Ibv.SendWr.OPCODE, Ibv.WR_RDMA_WRITE_WITH_IMM);
    requests.putInt(last() + Ibv.SendWr.IMM_DATA, value);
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

  private int last() {
    return (size - 1) * Ibv.SendWr.BYTES;
  }
}
