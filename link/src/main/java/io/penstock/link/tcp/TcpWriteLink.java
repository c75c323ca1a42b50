package io.penstock.link.tcp;

import io.penstock.link.Destination;
import io.penstock.link.WriteLink;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.link.wire.ProduceApi;
import io.penstock.link.wire.ProduceApi.Result;
import io.penstock.link.wire.WireWriter;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.NetworkException;
import org.jspecify.annotations.Nullable;

/** Gathers the batches of one round into Produce requests, and keeps five of them in flight. */
final class TcpWriteLink extends TcpLink implements WriteLink {
  private static final int MAX_REQUESTS_IN_FLIGHT = 5;
  private static final Result UNANSWERED = new Result(ErrorCodes.NONE, -1, -1, "", List.of());

  private record Request(
      List<TopicPartition> partitions, CompletableFuture<Map<TopicPartition, Result>> reply) {}

  private final int maxRequestBytes;
  private final WireWriter out = new WireWriter();
  private final Map<TopicPartition, ProduceApi.Batch> staged = new LinkedHashMap<>();
  private final Deque<Request> inFlight = new ArrayDeque<>();
  private long stagedBytes;
  private Destination.@Nullable Transactional transactional;
  private short acks;
  private int timeoutMs;

  TcpWriteLink(BrokerConnection connection, ClientSettings settings) {
    super(connection);
    this.maxRequestBytes = settings.maxRequestBytes();
  }

  @Override
  public boolean offer(Destination destination, ByteBuffer batch, int sizeBytes) {
    if (inFlight.isEmpty()) {
      checkOpen(); // A batch must not count as lost with a connection that had already ended.
    }
    TopicPartition partition = destination.partition();
    if (staged.containsKey(partition)
        || stagedBytes + sizeBytes > maxRequestBytes
        || destination.acks() != acks
        || !Objects.equals(destination.transactional(), transactional)) {
      flush();
    }
    if (inFlight.size() >= MAX_REQUESTS_IN_FLIGHT) {
      return false;
    }
    transactional = destination.transactional();
    acks = destination.acks();
    timeoutMs = destination.timeoutMs();
    staged.put(partition, new ProduceApi.Batch(partition, batch, sizeBytes));
    stagedBytes += sizeBytes;
    return true;
  }

  @Override
  public void flush() {
    if (staged.isEmpty()) {
      return;
    }
    List<TopicPartition> partitions = List.copyOf(staged.keySet());
    var call =
        ProduceApi.call(
            out,
            transactional == null ? null : transactional.id(),
            transactional != null && transactional.addsPartition(),
            acks,
            timeoutMs,
            staged.values());
    CompletableFuture<Map<TopicPartition, Result>> reply =
        acks != 0
            ? connection.call(call)
            : connection
                .sendOneWay(call.apiKey(), call.version(), call.body())
                .thenApply(
                    written ->
                        partitions.stream()
                            .collect(Collectors.toMap(key -> key, key -> UNANSWERED)));
    inFlight.add(new Request(partitions, reply));
    wakeAfter(reply);
    staged.clear();
    stagedBytes = 0;
  }

  @Override
  public int poll(AckHandler handler) {
    int count = 0;
    while (hasWork()) {
      Request request = inFlight.remove();
      Map<TopicPartition, Result> results = resultOf(request.reply());
      for (TopicPartition partition : request.partitions()) {
        Result result = results.get(partition);
        if (result == null) {
          throw new NetworkException("The broker's reply does not answer for " + partition);
        }
        if (result.errorCode() == ErrorCodes.NONE) {
          handler.onAck(result.errorCode(), result.baseOffset(), result.appendTimeMs());
        } else {
          handler.onRefusal(result.errorCode(), result.message(), batch -> result.faults());
        }
        count++;
      }
    }
    if (count == 0) {
      checkOpen();
    }
    return count;
  }

  @Override
  boolean hasWork() {
    Request oldest = inFlight.peek();
    return oldest != null && oldest.reply().isDone();
  }
}
