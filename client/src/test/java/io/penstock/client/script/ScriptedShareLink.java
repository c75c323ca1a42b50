package io.penstock.client.script;

import io.penstock.link.Acknowledgement;
import io.penstock.link.Delivery;
import io.penstock.link.ShareLink;
import io.penstock.link.Transport;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.protocol.Errors;

/** A share link whose broker is the test. */
public final class ScriptedShareLink implements ShareLink {
  public final int brokerId;
  public final Queue<Acknowledgement> acknowledged = new ArrayDeque<>();
  public List<TopicIdPartition> assigned = List.of();
  public boolean asking;
  public volatile boolean closed;
  public KafkaException failure;

  private final Transport transport;
  private final Queue<Delivery> deliveries = new ArrayDeque<>();
  private final Queue<Consumer<Listener>> news = new ArrayDeque<>();

  public ScriptedShareLink(Transport transport, int brokerId) {
    this.transport = transport;
    this.brokerId = brokerId;
  }

  /** Ends the ask with a delivery. An empty buffer among the batches makes the reader wait once. */
  public void deal(
      TopicIdPartition partition,
      List<Delivery.Range> ranges,
      List<ByteBuffer> batches,
      Delivery.Step end) {
    asking = false;
    deliveries.add(new Dealt(partition, ranges, new ArrayDeque<>(batches), end));
  }

  /** Answers the oldest acknowledgement. */
  public void confirm(Errors outcome) {
    Acknowledgement oldest = acknowledged.remove();
    news.add(listener -> listener.onConfirmed(oldest, outcome.code(), ""));
  }

  public void refuse(Errors error) {
    asking = false;
    for (TopicIdPartition partition : assigned) {
      news.add(listener -> listener.onRefused(partition, error.code(), ""));
    }
    assigned = List.of();
  }

  @Override
  public void assign(List<TopicIdPartition> partitions) {
    assigned = partitions;
  }

  @Override
  public void ask(int maxRecords, int maxWaitMs) {
    asking = true;
  }

  @Override
  public boolean isAsking() {
    return asking;
  }

  @Override
  public Delivery delivery() {
    return deliveries.peek();
  }

  @Override
  public void acknowledge(Acknowledgement acknowledgement) {
    acknowledged.add(acknowledgement);
  }

  @Override
  public void flush() {}

  @Override
  public void poll(Listener listener) {
    while (!news.isEmpty()) {
      news.remove().accept(listener);
    }
    if (failure != null) {
      throw failure;
    }
  }

  @Override
  public int lockTimeoutMs() {
    return 1000;
  }

  @Override
  public Transport transport() {
    return transport;
  }

  @Override
  public boolean armWakeup(Runnable wakeup) {
    return news.isEmpty();
  }

  @Override
  public void close() {
    closed = true;
  }

  private final class Dealt implements Delivery {
    private final TopicIdPartition partition;
    private final List<Range> ranges;
    private final Queue<ByteBuffer> batches;
    private final Step end;
    private ByteBuffer current;

    Dealt(TopicIdPartition partition, List<Range> ranges, Queue<ByteBuffer> batches, Step end) {
      this.partition = partition;
      this.ranges = ranges;
      this.batches = batches;
      this.end = end;
    }

    @Override
    public TopicIdPartition partition() {
      return partition;
    }

    @Override
    public List<Range> ranges() {
      return ranges;
    }

    @Override
    public Step next() {
      current = batches.poll();
      return current == null ? end : current.hasRemaining() ? Step.BATCH : Step.WAIT;
    }

    @Override
    public ByteBuffer buffer() {
      return current;
    }

    @Override
    public int position() {
      return 0;
    }

    @Override
    public int sizeBytes() {
      return current.limit();
    }

    @Override
    public void close() {
      deliveries.remove(this);
    }
  }
}
