package io.penstock.broker.quota;

import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Throttle;
import io.penstock.broker.partition.Donors;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.requests.FetchRequest;
import org.jspecify.annotations.Nullable;

/**
 * Quotas on Kafka's protocol. The reply comes at once, with the throttle time, and the connection's
 * next request waits for that long, whether or not its client does.
 */
public final class RequestThrottle implements Throttle {
  private final ClientQuotas quotas;
  private final Connection connection;
  private final Alarm alarm;

  /** Null while the cluster has no quotas. */
  private @Nullable Client client;

  public RequestThrottle(ClientQuotas quotas, Connection connection, Runnable wake) {
    this.quotas = quotas;
    this.connection = connection;
    alarm = new Alarm(connection.eventLoop(), wake);
  }

  @Override
  public boolean holds(String clientId, ApiMessage request) {
    if (quotas.rules().isEmpty()) {
      client = null;
      return false;
    }
    String user = connection.principal().getName();
    if (client == null || !client.user.equals(user) || !client.id.equals(clientId)) {
      client = new Client(user, clientId);
    }
    // A connection that has moved no records is not held, so its client's group and metadata go on.
    client.produces |= request instanceof ProduceRequestData;
    client.consumes |= consumes(request);
    long nowNs = System.nanoTime();
    return (client.produces && alarm.waitsFor(client.produced, nowNs))
        || (client.consumes && alarm.waitsFor(client.consumed, nowNs));
  }

  @Override
  public void onStart(ApiMessage request, int sizeBytes) {
    if (client == null) {
      return;
    }
    switch (request) {
      case ProduceRequestData _ -> client.produced.spend(sizeBytes, System.nanoTime());
      case FetchRequestData fetch when consumes(fetch) ->
          fetch.setMaxBytes(Math.min(fetch.maxBytes(), client.consumed.sliceBytes()));
      case ShareFetchRequestData fetch ->
          fetch.setMaxBytes(Math.min(fetch.maxBytes(), client.consumed.sliceBytes()));
      default -> {}
    }
  }

  @Override
  public void onReply(ApiMessage request, ApiMessage reply) {
    if (client == null) {
      return;
    }
    long nowNs = System.nanoTime();
    switch (reply) {
      case ProduceResponseData produce ->
          produce.setThrottleTimeMs(client.produced.throttleMs(nowNs));
      case FetchResponseData fetch when consumes(request) ->
          fetch.setThrottleTimeMs(
              client.chargeFor(
                  fetch.responses().stream()
                      .flatMap(topic -> topic.partitions().stream())
                      .map(partition -> partition.records()),
                  nowNs));
      case ShareFetchResponseData fetch ->
          fetch.setThrottleTimeMs(
              client.chargeFor(
                  fetch.responses().stream()
                      .flatMap(topic -> topic.partitions().stream())
                      .map(partition -> partition.records()),
                  nowNs));
      default -> {}
    }
  }

  /** A fetch that claims to be a broker's gets no records without ClusterAction. */
  private static boolean consumes(ApiMessage request) {
    if (request instanceof FetchRequestData fetch) {
      int replicaId = FetchRequest.replicaId(fetch);
      return replicaId < 0 && replicaId != Donors.REPLICA_ID;
    }
    return request instanceof ShareFetchRequestData;
  }

  /** Who the connection's latest request was from. */
  private final class Client {
    final String user;
    final String id;
    final Allowance produced;
    final Allowance consumed;
    boolean produces;
    boolean consumes;

    Client(String user, String id) {
      this.user = user;
      this.id = id;
      produced = quotas.allowance(Quota.PRODUCE, user, id);
      consumed = quotas.allowance(Quota.CONSUME, user, id);
    }

    /** Counts the records of a reply, and returns its throttle time. */
    int chargeFor(Stream<BaseRecords> records, long nowNs) {
      consumed.spend(
          records.filter(Objects::nonNull).mapToLong(BaseRecords::sizeInBytes).sum(), nowNs);
      return consumed.throttleMs(nowNs);
    }
  }
}
