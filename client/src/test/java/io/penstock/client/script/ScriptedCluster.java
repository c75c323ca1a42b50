package io.penstock.client.script;

import static org.awaitility.Awaitility.await;

import io.penstock.client.cluster.Metadata;
import io.penstock.link.Links;
import io.penstock.link.Transport;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Brokers;
import io.penstock.link.wire.Call;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.MessageUtil;

/** Two brokers and one topic, with no sockets. A test plays the brokers through their links. */
public final class ScriptedCluster implements Brokers, AutoCloseable {
  public static final TopicPartition PARTITION = new TopicPartition("t", 0);

  public final ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();
  public final ScriptedConnector shm = new ScriptedConnector(Transport.SHM);
  public final ScriptedConnector tcp = new ScriptedConnector(Transport.TCP);
  public final Map<ApiKeys, ApiMessage> replies = new ConcurrentHashMap<>();

  /** The ports of brokers that answer nothing. A broker's port is its id. */
  public final Set<Integer> frozen = ConcurrentHashMap.newKeySet();

  public final ClientSettings settings =
      new ClientSettings(
          Map.of("bootstrap.servers", "b:1", "retry.backoff.ms", 1, "reconnect.backoff.ms", 1));
  public final Metadata metadata = new Metadata(settings, this, scheduler);
  public final Links links = new Links(settings, List.of(shm, tcp), scheduler);

  private final AtomicLong producerIds = new AtomicLong(7);
  private int partitionCount = 2;
  private List<Integer> inSync = List.of();
  private Uuid topicId = Uuid.randomUuid();

  public ScriptedCluster() {
    elect(1, 0);
  }

  /** Gives the topic this leader. The client has to ask to find out. */
  public void elect(int leaderId, int epoch) {
    var topic = new MetadataResponseTopic().setName("t").setTopicId(topicId);
    for (int index = 0; index < partitionCount; index++) {
      topic
          .partitions()
          .add(
              new MetadataResponsePartition()
                  .setPartitionIndex(index)
                  .setLeaderId(leaderId)
                  .setLeaderEpoch(epoch)
                  .setReplicaNodes(List.of(1, 2))
                  .setIsrNodes(inSync));
    }
    publish(topic);
  }

  public void setInSync(Integer... ids) {
    inSync = List.of(ids);
    elect(1, 0);
  }

  public void resizeTopic(int partitions) {
    partitionCount = partitions;
    elect(1, 0);
  }

  public void recreateTopic() {
    topicId = Uuid.randomUuid();
    elect(1, 0);
  }

  public void failTopic(short errorCode) {
    publish(new MetadataResponseTopic().setName("t").setErrorCode(errorCode));
  }

  private void publish(MetadataResponseTopic topic) {
    var reply = new MetadataResponseData().setClusterId("c");
    for (int id = 1; id <= 2; id++) {
      reply.brokers().add(new MetadataResponseBroker().setNodeId(id).setHost("b").setPort(id));
    }
    reply.topics().add(topic);
    replies.put(ApiKeys.METADATA, reply);
  }

  @Override
  public <R> CompletableFuture<R> call(Node broker, Call<R> call) {
    if (frozen.contains(broker.port())) {
      return new CompletableFuture<>();
    }
    ApiKeys key = ApiKeys.forId(call.apiKey());
    ApiMessage reply =
        key == ApiKeys.INIT_PRODUCER_ID
            ? new InitProducerIdResponseData().setProducerId(producerIds.getAndIncrement())
            : replies.get(key);

    return CompletableFuture.supplyAsync(
        () -> call.parse(MessageUtil.toByteBufferAccessor(reply, (short) call.version()).buffer()),
        Runnable::run);
  }

  /** Repeats a step on this thread until a condition holds. */
  public static void repeatUntil(Runnable step, BooleanSupplier condition) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .atMost(Duration.ofSeconds(30))
        .until(
            () -> {
              step.run();
              return condition.getAsBoolean();
            });
  }

  @Override
  public void close() {
    scheduler.shutdownNow();
  }
}
