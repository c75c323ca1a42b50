package io.penstock.rdma.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.linux.NativeFunction;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A queue pair of {@link FakeVerbs}, which moves real bytes within this process. */
final class FakeQueuePair extends FakeVerbs.Handle {
  private static final MemorySegment MEMORY = NativeFunction.MEMORY;

  private record Request(
      long id,
      int opcode,
      MemorySegment local,
      long address,
      int key,
      long operand,
      long swap,
      int immediate) {
    boolean isAtomic() {
      return opcode >= Ibv.WR_ATOMIC_CMP_AND_SWP;
    }
  }

  private record Packet(MemorySegment from, MemorySegment to) {}

  /** Answering an atomic takes a hold on the queue pair, which only the error state gives back. */
  boolean heldByAnAtomic;

  int mtuBytes;

  /** The {@code struct ibv_qp_attr} of its latest change. */
  MemorySegment attributes;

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

  void modify(MemorySegment given) {
    attributes = MemorySegment.ofArray(given.toArray(JAVA_LONG));
    int next = attributes.get(JAVA_INT, Ibv.QpAttr.QP_STATE);
    assertThat(next).as("the next state").isIn(state + 1, state == 0 ? Ibv.QPS_INIT : Ibv.QPS_ERR);
    state = next;
    switch (next) {
      case Ibv.QPS_INIT -> {
        access = attributes.get(JAVA_INT, Ibv.QpAttr.QP_ACCESS_FLAGS);
        partitionKey = card.partitionKeys().get(attributes.get(JAVA_SHORT, Ibv.QpAttr.PKEY_INDEX));
      }
      case Ibv.QPS_RTR -> {
        verbs.resolver.delay();
        int gidIndex = attributes.get(JAVA_BYTE, Ibv.QpAttr.AH_ATTR__GRH__SGID_INDEX);
        port =
            card.ports().stream()
                .filter(own -> own.device().gidIndex() == gidIndex)
                .findAny()
                .orElseThrow(() -> new AssertionError("no GID has index " + gidIndex));
        peerGid = Gid.read(given.asSlice(Ibv.QpAttr.AH_ATTR__GRH__DGID).asByteBuffer());
        peerNumber = attributes.get(JAVA_INT, Ibv.QpAttr.DEST_QP_NUM);
        mtuBytes = 128 << attributes.get(JAVA_INT, Ibv.QpAttr.PATH_MTU);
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

  private static void assertByte(MemorySegment attributes, int offset, int least, int most) {
    assertThat((int) attributes.get(JAVA_BYTE, offset))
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
    for (long at = first; at != 0; at = MEMORY.get(JAVA_LONG, at + Ibv.SendWr.NEXT)) {
      assertThat(freeSendSlots--).as("free send slots").isPositive();
      int opcode = MEMORY.get(JAVA_INT, at + Ibv.SendWr.OPCODE);
      boolean atomic = opcode >= Ibv.WR_ATOMIC_CMP_AND_SWP;
      int key = atomic ? Ibv.SendWr.WR__ATOMIC__RKEY : Ibv.SendWr.WR__RDMA__RKEY;
      Request request =
          new Request(
              MEMORY.get(JAVA_LONG, at + Ibv.SendWr.WR_ID),
              opcode,
              local(at),
              MEMORY.get(JAVA_LONG, at + Ibv.SendWr.WR__RDMA__REMOTE_ADDR),
              MEMORY.get(JAVA_INT, at + key),
              MEMORY.get(JAVA_LONG, at + Ibv.SendWr.WR__ATOMIC__COMPARE_ADD),
              MEMORY.get(JAVA_LONG, at + Ibv.SendWr.WR__ATOMIC__SWAP),
              MEMORY.get(JAVA_INT, at + Ibv.SendWr.IMM_DATA));
      if (atomic) {
        assertThat(port.device().atomics()).as("an atomic on a device that has none").isTrue();
        assertThat((request.address() | request.local().address()) % 8).as("alignment").isZero();
      }
      sends.add(request);
    }
  }

  private MemorySegment local(long request) {
    if (MEMORY.get(JAVA_INT, request + Ibv.SendWr.NUM_SGE) == 0) {
      return MemorySegment.NULL;
    }
    long gather = MEMORY.get(JAVA_LONG, request + Ibv.SendWr.SG_LIST);
    long address = MEMORY.get(JAVA_LONG, gather + Ibv.Sge.ADDR);
    int length = MEMORY.get(JAVA_INT, gather + Ibv.Sge.LENGTH);
    int key = MEMORY.get(JAVA_INT, gather + Ibv.Sge.LKEY);
    assertThat(length).as("the length of a gather element").isPositive();
    assertThat(allows(key, address, length, Ibv.ACCESS_LOCAL_WRITE)).as("the local key").isTrue();
    return MEMORY.asSlice(address, length);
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
        && Math.min(mtuBytes, request.local().byteSize())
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
    MemorySegment local = request.local();
    if ((peer.access & wanted) == 0
        || !peer.allows(-(long) request.key(), request.address(), local.byteSize(), wanted)) {
      state = Ibv.QPS_ERR;
      peer.state = Ibv.QPS_ERR;
      complete(request, Ibv.WC_REM_ACCESS_ERR, () -> {});
      return;
    }
    MemorySegment remote = MEMORY.asSlice(request.address(), local.byteSize());
    if (wanted != Ibv.ACCESS_REMOTE_WRITE) {
      land();
    }
    if (request.isAtomic()) {
      long old = remote.get(JAVA_LONG, 0);
      long swapped = old == request.operand() ? request.swap() : old;
      boolean adds = request.opcode() == Ibv.WR_ATOMIC_FETCH_AND_ADD;
      remote.set(JAVA_LONG, 0, adds ? old + request.operand() : swapped);
      peer.heldByAnAtomic = true;
      long reply = verbs.swapsAtomicReplies ? Long.reverseBytes(old) : old;
      complete(request, Ibv.WC_SUCCESS, () -> local.set(JAVA_LONG, 0, reply));
    } else if (request.opcode() == Ibv.WR_RDMA_READ) {
      MemorySegment bytes = MemorySegment.ofArray(remote.toArray(JAVA_BYTE));
      complete(request, Ibv.WC_SUCCESS, () -> local.copyFrom(bytes));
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
  private void send(MemorySegment from, MemorySegment to, boolean relaxed) {
    int earliest = relaxed ? 0 : landing.size();
    for (long at = 0; at < from.byteSize(); at += mtuBytes) {
      long length = Math.min(mtuBytes, from.byteSize() - at);
      landing.add(
          verbs.landings.nextInt(earliest, landing.size() + 1),
          new Packet(from.asSlice(at, length), to.asSlice(at, length)));
    }
  }

  private void land() {
    for (Packet packet : landing) {
      packet.to().copyFrom(packet.from());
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
