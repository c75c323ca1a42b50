package io.penstock.rdma.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.linux.AnyMemory;
import io.penstock.rdma.linux.NativeMemory;
import io.penstock.rdma.linux.Struct;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A queue pair of {@link FakeVerbs}, which moves real bytes within this process. */
final class FakeQueuePair extends FakeVerbs.Handle {
  private record Request(
      long id,
      int opcode,
      ByteBuffer local,
      long address,
      int key,
      long operand,
      long swap,
      int immediate) {
    boolean isAtomic() {
      return opcode >= Ibv.WR_ATOMIC_CMP_AND_SWP;
    }
  }

  private record Packet(ByteBuffer from, ByteBuffer to) {}

  /** Answering an atomic takes a hold on the queue pair, which only the error state gives back. */
  boolean heldByAnAtomic;

  int mtuBytes;

  /** The {@code struct ibv_qp_attr} of its latest change. */
  ByteBuffer attributes;

  private final FakeVerbs verbs;
  private final FakeVerbs.Card card;
  private final FakeVerbs.Handle domain;
  private final FakeVerbs.CompletionQueue queue;
  private final Deque<Request> sends = new ArrayDeque<>();
  private final Deque<Long> receives = new ArrayDeque<>();
  private final List<Packet> landing = new ArrayList<>();
  private int freeSendSlots;
  private int freeReceiveSlots;
  private int state;
  private int access;
  private int partitionKey;
  private Port port;
  private Gid peerGid;
  private long peerNumber;

  FakeQueuePair(
      FakeVerbs verbs,
      FakeVerbs.Card card,
      FakeVerbs.Handle domain,
      FakeVerbs.CompletionQueue queue,
      int sendSlots,
      int receiveSlots) {
    super(DeviceContext.Kind.QUEUE_PAIR, domain, queue);
    this.verbs = verbs;
    this.card = card;
    this.domain = domain;
    this.queue = queue;
    freeSendSlots = sendSlots;
    freeReceiveSlots = receiveSlots;
  }

  void modify(Struct given) {
    attributes = copyOf(given.from(0)).order(ByteOrder.nativeOrder());
    int next = attributes.getInt(Ibv.QpAttr.QP_STATE);
    assertThat(next).as("the next state").isIn(state + 1, state == 0 ? Ibv.QPS_INIT : Ibv.QPS_ERR);
    state = next;
    switch (next) {
      case Ibv.QPS_INIT -> {
        access = attributes.getInt(Ibv.QpAttr.QP_ACCESS_FLAGS);
        partitionKey = card.partitionKeys().get(attributes.getShort(Ibv.QpAttr.PKEY_INDEX));
      }
      case Ibv.QPS_RTR -> {
        verbs.resolver.delay();
        int gidIndex = attributes.get(Ibv.QpAttr.AH_ATTR__GRH__SGID_INDEX);
        port =
            card.ports().stream()
                .filter(own -> own.device().gidIndex() == gidIndex)
                .findAny()
                .orElseThrow(() -> new AssertionError("no GID has index " + gidIndex));
        peerGid = Gid.read(given.from(Ibv.QpAttr.AH_ATTR__GRH__DGID));
        peerNumber = attributes.getInt(Ibv.QpAttr.DEST_QP_NUM);
        mtuBytes = 128 << attributes.getInt(Ibv.QpAttr.PATH_MTU);
        assertThat(mtuBytes).isLessThanOrEqualTo(port.device().mtuBytes());
        assertByte(attributes, Ibv.QpAttr.MAX_DEST_RD_ATOMIC, 1, port.readDepth());
      }
      case Ibv.QPS_RTS -> {
        assertByte(attributes, Ibv.QpAttr.MAX_RD_ATOMIC, 1, port.readDepth());
        assertByte(attributes, Ibv.QpAttr.RETRY_CNT, 0, 6);
        assertByte(attributes, Ibv.QpAttr.RNR_RETRY, 0, 6);
      }
      default -> heldByAnAtomic = false;
    }
  }

  private static ByteBuffer copyOf(ByteBuffer bytes) {
    return ByteBuffer.allocate(bytes.capacity()).put(bytes).flip();
  }

  private static void assertByte(ByteBuffer attributes, int offset, int least, int most) {
    assertThat((int) attributes.get(offset))
        .as("byte %d of ibv_qp_attr", offset)
        .isBetween(least, most);
  }

  void postReceive(long id) {
    assertThat(state).as("a receive posted in the reset state").isPositive();
    assertThat(freeReceiveSlots--).as("free receive slots").isPositive();
    receives.add(id);
  }

  void postSend(long first) {
    assertThat(state).as("the state in which a send is posted").isIn(Ibv.QPS_RTS, Ibv.QPS_ERR);
    for (long at = first; at != 0; at = NativeMemory.longAt(at + Ibv.SendWr.NEXT)) {
      assertThat(freeSendSlots--).as("free send slots").isPositive();
      int opcode = NativeMemory.intAt(at + Ibv.SendWr.OPCODE);
      boolean atomic = opcode >= Ibv.WR_ATOMIC_CMP_AND_SWP;
      int key = atomic ? Ibv.SendWr.WR__ATOMIC__RKEY : Ibv.SendWr.WR__RDMA__RKEY;
      Request request =
          new Request(
              NativeMemory.longAt(at + Ibv.SendWr.WR_ID),
              opcode,
              local(at),
              NativeMemory.longAt(at + Ibv.SendWr.WR__RDMA__REMOTE_ADDR),
              NativeMemory.intAt(at + key),
              NativeMemory.longAt(at + Ibv.SendWr.WR__ATOMIC__COMPARE_ADD),
              NativeMemory.longAt(at + Ibv.SendWr.WR__ATOMIC__SWAP),
              NativeMemory.intAt(at + Ibv.SendWr.IMM_DATA));
      if (atomic) {
        assertThat(port.device().atomics()).as("an atomic on a device that has none").isTrue();
        assertThat((request.address() | request.local().alignmentOffset(0, 8)) % 8)
            .as("alignment")
            .isZero();
      }
      sends.add(request);
    }
  }

  private ByteBuffer local(long request) {
    if (NativeMemory.intAt(request + Ibv.SendWr.NUM_SGE) == 0) {
      return ByteBuffer.allocate(0);
    }
    long gather = NativeMemory.longAt(request + Ibv.SendWr.SG_LIST);
    long address = NativeMemory.longAt(gather + Ibv.Sge.ADDR);
    int length = NativeMemory.intAt(gather + Ibv.Sge.LENGTH);
    int key = NativeMemory.intAt(gather + Ibv.Sge.LKEY);
    assertThat(length).as("the length of a gather element").isPositive();
    assertThat(allows(key, address, length, Ibv.ACCESS_LOCAL_WRITE)).as("the local key").isTrue();
    return AnyMemory.at(address, length);
  }

  private boolean allows(long region, long address, long length, int wanted) {
    return verbs.live.get(region) instanceof FakeVerbs.MemoryRegion memory
        && memory.parents.contains(domain)
        && (memory.access & wanted) != 0
        && address >= memory.address
        && address + length <= memory.address + memory.length;
  }

  void work() {
    while (!sends.isEmpty()) {
      Request request = sends.remove();
      if (state == Ibv.QPS_ERR) {
        complete(request, Ibv.WC_WR_FLUSH_ERR, () -> {});
      } else if (verbs.live.get(peerNumber) instanceof FakeQueuePair peer
          && peer.state == Ibv.QPS_RTS
          && arrives(request, peer)) {
        execute(request, peer);
      } else {
        state = Ibv.QPS_ERR;
        complete(request, verbs.lossStatus, () -> {});
      }
    }
    land();
    while (state == Ibv.QPS_ERR && !receives.isEmpty()) {
      completeReceive(Ibv.WC_WR_FLUSH_ERR, 0);
    }
  }

  private boolean arrives(Request request, FakeQueuePair peer) {
    Gid receiver = request.opcode() == Ibv.WR_RDMA_READ ? port.gid() : peerGid;
    return peerGid.equals(peer.port.gid())
        && peer.peerGid.equals(port.gid())
        && ((partitionKey ^ peer.partitionKey) & 0x7FFF) == 0
        && Math.min(mtuBytes, request.local().capacity())
            <= verbs.wireMtuBytes.applyAsInt(receiver);
  }

  private void execute(Request request, FakeQueuePair peer) {
    assertThat(mtuBytes).as("the path MTU of both ends").isEqualTo(peer.mtuBytes);
    int wanted =
        request.isAtomic()
            ? Ibv.ACCESS_REMOTE_ATOMIC
            : request.opcode() == Ibv.WR_RDMA_READ
                ? Ibv.ACCESS_REMOTE_READ
                : Ibv.ACCESS_REMOTE_WRITE;
    ByteBuffer local = request.local();
    if ((peer.access & wanted) == 0
        || !peer.allows(-(long) request.key(), request.address(), local.capacity(), wanted)) {
      state = Ibv.QPS_ERR;
      peer.state = Ibv.QPS_ERR;
      complete(request, Ibv.WC_REM_ACCESS_ERR, () -> {});
      return;
    }
    ByteBuffer remote = AnyMemory.at(request.address(), local.capacity());
    if (wanted != Ibv.ACCESS_REMOTE_WRITE) {
      land();
    }
    if (request.isAtomic()) {
      long old = remote.getLong(0);
      long swapped = old == request.operand() ? request.swap() : old;
      boolean adds = request.opcode() == Ibv.WR_ATOMIC_FETCH_AND_ADD;
      remote.putLong(0, adds ? old + request.operand() : swapped);
      peer.heldByAnAtomic = true;
      long reply = verbs.swapsAtomicReplies ? Long.reverseBytes(old) : old;
      complete(request, Ibv.WC_SUCCESS, () -> local.putLong(0, reply));
    } else if (request.opcode() == Ibv.WR_RDMA_READ) {
      ByteBuffer bytes = copyOf(remote);
      complete(request, Ibv.WC_SUCCESS, () -> local.put(bytes));
    } else {
      long region = -(long) request.key();
      send(local, remote, peer.allows(region, request.address(), 0, Ibv.ACCESS_RELAXED_ORDERING));
      if (request.opcode() == Ibv.WR_RDMA_WRITE_WITH_IMM) {
        land();
        assertThat(peer.receives).as("receives posted before a doorbell").isNotEmpty();
        peer.completeReceive(Ibv.WC_SUCCESS, request.immediate());
      }
      complete(request, Ibv.WC_SUCCESS, () -> {});
    }
  }

  /** The packets of one write land in any order, and relaxed ones also pass earlier writes. */
  private void send(ByteBuffer from, ByteBuffer to, boolean relaxed) {
    int earliest = relaxed ? 0 : landing.size();
    for (int at = 0; at < from.capacity(); at += mtuBytes) {
      int length = Math.min(mtuBytes, from.capacity() - at);
      landing.add(
          verbs.landings.nextInt(earliest, landing.size() + 1),
          new Packet(from.slice(at, length), to.slice(at, length)));
    }
  }

  private void land() {
    for (Packet packet : landing) {
      packet.to().put(packet.from());
      verbs.onLanding.run();
    }
    landing.clear();
  }

  /** A slot is free, and a result is there, only once the completion has been polled. */
  private void complete(Request request, int status, Runnable deliver) {
    queue.add(
        new FakeVerbs.Completion(
            request.id(),
            status,
            () -> {
              freeSendSlots++;
              deliver.run();
            }));
  }

  private void completeReceive(int status, int immediate) {
    queue.add(
        new FakeVerbs.Completion(receives.remove(), status, immediate, () -> freeReceiveSlots++));
  }
}
