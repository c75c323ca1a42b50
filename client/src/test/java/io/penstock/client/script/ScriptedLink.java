package io.penstock.client.script;

import io.penstock.link.Destination;
import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.ReadLink;
import io.penstock.link.Transport;
import io.penstock.link.WriteLink;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** A link in both directions, whose broker is the test. */
public final class ScriptedLink implements ReadLink, WriteLink {
  private record Answer(short errorCode, long baseOffset) {}

  public final int brokerId;

  /** A copy of each batch that was offered. */
  public final List<ByteBuffer> batches = new CopyOnWriteArrayList<>();

  public final List<ScriptedFeed> feeds = new CopyOnWriteArrayList<>();

  /** What tells each feed's user of news. */
  public final List<Runnable> listeners = new CopyOnWriteArrayList<>();

  public volatile boolean tellsEveryFeed = true;
  public volatile boolean closed;

  /** The partition of each of those batches. */
  public final List<Integer> partitions = new CopyOnWriteArrayList<>();

  /** How many more batches it accepts. */
  public final AtomicInteger room = new AtomicInteger(Integer.MAX_VALUE);

  public final AtomicInteger refusedOffers = new AtomicInteger();

  private final Transport transport;
  private final boolean storing;
  private final Queue<Answer> answers = new ConcurrentLinkedQueue<>();
  private final Map<TopicPartition, Long> logEnds = new HashMap<>();
  private volatile KafkaException failure;
  private volatile Runnable wakeup = () -> {};
  private volatile boolean armed;

  ScriptedLink(Transport transport, int brokerId, boolean storing) {
    this.transport = transport;
    this.brokerId = brokerId;
    this.storing = storing;
  }

  public void acknowledge(long baseOffset) {
    answers.add(new Answer(ErrorCodes.NONE, baseOffset));
    wakeup.run();
  }

  public void refuse(int errorCode) {
    answers.add(new Answer((short) errorCode, -1));
    wakeup.run();
  }

  /** Wakes nobody until it is armed again, like a one-sided link armed with nothing in flight. */
  public void disarm() {
    armed = false;
    wakeup = () -> {};
  }

  public boolean isArmed() {
    return armed;
  }

  public void fail(KafkaException cause) {
    failure = cause;
    wakeup.run();
  }

  @Override
  public Transport transport() {
    return transport;
  }

  @Override
  public boolean armWakeup(Runnable callback) {
    wakeup = callback;
    armed = true;
    return answers.isEmpty() && failure == null;
  }

  @Override
  public boolean offer(Destination destination, ByteBuffer batch, int sizeBytes) {
    if (room.get() == 0) {
      refusedOffers.incrementAndGet();
      return false;
    }
    room.decrementAndGet();
    partitions.add(destination.partition().partition());
    batches.add(ByteBuffer.allocate(sizeBytes).put(0, batch, 0, sizeBytes));
    if (storing) {
      long count = Batch.recordCount(batch, 0);
      acknowledge(logEnds.merge(destination.partition(), count, Long::sum) - count);
    }
    return true;
  }

  @Override
  public void flush() {}

  @Override
  public int poll(AckHandler handler) {
    poll();
    int count = 0;
    for (Answer answer = answers.poll(); answer != null; answer = answers.poll(), count++) {
      handler.onAck(answer.errorCode(), answer.baseOffset(), -1);
    }
    return count;
  }

  @Override
  public void poll() {
    if (failure != null) {
      throw failure;
    }
    if (tellsEveryFeed) {
      listeners.forEach(Runnable::run);
    }
  }

  @Override
  public Feed open(FeedRequest request, Runnable onNews) {
    listeners.add(onNews);
    ScriptedFeed feed = new ScriptedFeed(request);
    feeds.add(feed);
    return feed;
  }

  @Override
  public void close() {
    closed = true;
  }
}
