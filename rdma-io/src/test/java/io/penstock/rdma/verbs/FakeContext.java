package io.penstock.rdma.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.linux.Errno;
import io.penstock.rdma.linux.Struct;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** An open device of {@link FakeVerbs}. As on soft-RoCE, closing it frees nothing that is left. */
final class FakeContext implements DeviceContext {
  private final FakeVerbs verbs;
  private final String name;
  private final FakeVerbs.Card card;
  private boolean closed;

  FakeContext(FakeVerbs verbs, String name) {
    this.verbs = verbs;
    this.name = name;
    card = verbs.devices.get(name);
  }

  private <T extends FakeVerbs.Handle> T get(long number, Class<T> type) {
    assertThat(closed).as("use of a closed context").isFalse();
    return verbs.get(number, type);
  }

  @Override
  public List<Port> ports() {
    return verbs.devices.containsKey(name) ? verbs.devices.get(name).ports() : List.of();
  }

  @Override
  public int transportType() {
    return card.transportType();
  }

  @Override
  public int partitionKey(int port, int index) {
    return index < card.partitionKeys().size() ? card.partitionKeys().get(index) : -1;
  }

  @Override
  public long createDomain() {
    return verbs.create(new FakeVerbs.Handle(Kind.DOMAIN));
  }

  @Override
  public long createChannel() {
    return verbs.create(new FakeVerbs.Channel());
  }

  @Override
  public long createCompletionQueue(long channel, int entries) {
    return verbs.create(
        new FakeVerbs.CompletionQueue(get(channel, FakeVerbs.Channel.class), entries));
  }

  @Override
  public long createQueuePair(long domain, long completionQueue, int sendSlots, int receiveSlots) {
    FakeVerbs.CompletionQueue queue = get(completionQueue, FakeVerbs.CompletionQueue.class);
    assertThat(queue.capacity)
        .as("room for every slot")
        .isGreaterThanOrEqualTo(sendSlots + receiveSlots);
    return verbs.create(
        new FakeQueuePair(
            verbs, card, get(domain, FakeVerbs.Handle.class), queue, sendSlots, receiveSlots));
  }

  @Override
  public long register(long domain, long address, long length, int access) {
    if ((access & Ibv.ACCESS_REMOTE_ATOMIC) != 0) {
      assertThat(card.atomics()).as("atomic access on a device that has none").isTrue();
    }
    if (verbs.registersSlowly) {
      verbs.resolver.delay();
    }
    return verbs.create(
        new FakeVerbs.MemoryRegion(get(domain, FakeVerbs.Handle.class), address, length, access));
  }

  @Override
  public int destroy(Kind kind, long number) {
    FakeVerbs.Handle handle = get(number, FakeVerbs.Handle.class);
    assertThat(handle.kind).isEqualTo(kind);
    assertThat(verbs.live.values())
        .as("a %s destroyed before its children", kind)
        .noneMatch(other -> other.parents.contains(handle));
    if (handle instanceof FakeQueuePair queuePair && queuePair.heldByAnAtomic) {
      return Errno.EBUSY;
    }
    int errno = verbs.faults.fails(FakeVerbs.Call.DESTROY, kind) ? verbs.destroyErrno : 0;
    if (errno == 0 || errno == Errno.EIO) {
      verbs.live.remove(number);
    }
    if (errno == 0 && handle instanceof FakeVerbs.CompletionQueue queue) {
      queue.channel.events.removeIf(queue::equals);
    }
    return errno;
  }

  @Override
  public int queuePairNumber(long queuePair) {
    return (int) queuePair;
  }

  @Override
  public int localKey(long region) {
    return (int) region;
  }

  @Override
  public int remoteKey(long region) {
    return (int) -region;
  }

  @Override
  public int modifyQueuePair(long queuePair, Struct attributes, int mask) {
    FakeQueuePair target = get(queuePair, FakeQueuePair.class);
    return unlessFailing(FakeVerbs.Call.MODIFY, () -> target.modify(attributes));
  }

  @Override
  public int postSend(long queuePair, Struct requests) {
    verbs.postCalls++;
    FakeQueuePair target = get(queuePair, FakeQueuePair.class);
    return unlessFailing(FakeVerbs.Call.POST, () -> target.postSend(requests.address()));
  }

  @Override
  public int postReceive(long queuePair, Struct request) {
    FakeQueuePair target = get(queuePair, FakeQueuePair.class);
    return unlessFailing(
        FakeVerbs.Call.POST, () -> target.postReceive(request.getLong(Ibv.RecvWr.WR_ID)));
  }

  private int unlessFailing(FakeVerbs.Call call, Runnable action) {
    if (verbs.faults.fails(call, Kind.QUEUE_PAIR)) {
      return Errno.EINVAL;
    }
    action.run();
    return 0;
  }

  @Override
  public int poll(long completionQueue, Struct into) {
    verbs.work();
    List<FakeVerbs.Completion> ready =
        get(completionQueue, FakeVerbs.CompletionQueue.class).completions;
    if (verbs.withholdsCompletions) {
      return 0;
    }
    if (verbs.reorders != null) {
      Collections.shuffle(ready, verbs.reorders);
    }
    int room = Math.min(into.lengthBytes() / Ibv.Wc.BYTES, verbs.maxCompletionsPerPoll);
    int count = Math.min(room, ready.size());
    for (int at = 0; at < count * Ibv.Wc.BYTES; at += Ibv.Wc.BYTES) {
      FakeVerbs.Completion completion = ready.remove(0);
      completion.onPoll().run();
      into.putLong(at + Ibv.Wc.WR_ID, completion.id());
      into.putInt(at + Ibv.Wc.STATUS, completion.status());
      into.putInt(at + Ibv.Wc.IMM_DATA, completion.immediate());
    }
    return count;
  }

  @Override
  public int arm(long completionQueue) {
    get(completionQueue, FakeVerbs.CompletionQueue.class).armed = true;
    return 0;
  }

  @Override
  public int channelDescriptor(long channel) {
    return (int) channel;
  }

  @Override
  public void awaitEvent(long channel, int timeoutMs) {
    verbs.work();
  }

  @Override
  public long takeEvent(long channel) {
    verbs.work();
    FakeVerbs.CompletionQueue queue = get(channel, FakeVerbs.Channel.class).events.poll();
    return queue == null ? 0 : queue.number;
  }

  @Override
  public int asyncDescriptor() {
    return 0;
  }

  @Override
  public int takeAsyncEvent() {
    return Objects.requireNonNullElse(verbs.asyncEvents.poll(), -1);
  }

  @Override
  public void close() {
    assertThat(closed).as("a context closed twice").isFalse();
    closed = true;
    verbs.openContexts--;
  }
}
