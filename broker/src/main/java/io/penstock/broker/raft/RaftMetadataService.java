package io.penstock.broker.raft;

import io.penstock.broker.config.NodeSettings;
import io.penstock.broker.config.Settings;
import io.penstock.broker.controller.Command;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataListener;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.metadata.ProducerIdBlock;
import io.penstock.broker.metadata.QuorumStatus;
import io.penstock.broker.metadata.QuotaEntity;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.metadata.ScramCredential;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The metadata service of a broker, alone or in a cluster.
 *
 * <p>In order: {@link #start}, recover the logs, {@link #activate}, serve, {@link #handOver}, flush
 * the logs, {@link #close}.
 */
public final class RaftMetadataService implements MetadataService, AutoCloseable {
  private static final long CALL_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(30);

  /** A slow disk must not fail a creation that was decided. Clients wait 30 s by default. */
  private static final long READY_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(15);

  private static final int PRODUCER_ID_BLOCK = 1000;

  private final Tenure tenure;
  private final Quorum quorum;
  private final BrokerSession session;
  private volatile TopicDefaults topicDefaults;
  private final List<MetadataListener> listeners = new CopyOnWriteArrayList<>();

  private RaftMetadataService(Tenure tenure, TopicDefaults topicDefaults) {
    this.tenure = tenure;
    this.quorum = tenure.quorum;
    this.session = tenure.session;
    this.topicDefaults = topicDefaults;
  }

  /**
   * Joins or founds the cluster, and registers this broker, fenced. Waits for as long as a majority
   * of the voters is missing; an interrupt ends the wait.
   *
   * @throws KafkaException if the settings or the data folder don't fit the cluster
   */
  public static RaftMetadataService start(Settings settings, LocalBroker local) {
    return start(settings, local, null);
  }

  /** The same, with mutual TLS on the metadata port unless {@code tls} is null. */
  public static RaftMetadataService start(
      Settings settings, LocalBroker local, @Nullable QuorumTls tls) {
    QuorumConfig config = QuorumConfig.from(settings);
    TopicDefaults topicDefaults = new TopicDefaults(settings);
    String rack = settings.get(NodeSettings.RACK).orElse(null);
    return new RaftMetadataService(Tenure.begin(config, rack, local, tls), topicDefaults);
  }

  /** Asks to serve, and waits until the cluster has agreed and the listeners know. */
  public void activate() {
    tenure.activate();
  }

  /**
   * Has other brokers take over this one's leadership and its places in in-sync sets. Waits for one
   * session at most, since by then they would have anyway.
   */
  public void handOver() {
    tenure.handOver();
  }

  /** Completes, with the reason, if this broker can no longer follow the cluster and must stop. */
  public CompletableFuture<KafkaException> failure() {
    return quorum.failure.copy();
  }

  @Override
  public void close() {
    tenure.close();
  }

  /** Stops without a word to the cluster, as a crash would. */
  void halt() {
    tenure.halt();
  }

  @Override
  public int brokerId() {
    return quorum.config.nodeId();
  }

  @Override
  public long brokerEpoch() {
    return session.epoch();
  }

  @Override
  public String clusterId() {
    return quorum.identity.clusterId().toString();
  }

  @Override
  public int controllerId() {
    return quorum.link.leaderId();
  }

  @Override
  public ClusterImage image() {
    return quorum.images.current();
  }

  @Override
  public TopicDefaults topicDefaults() {
    TopicDefaults current = topicDefaults.asOf(image(), brokerId());
    topicDefaults = current;
    return current;
  }

  @Override
  public void addListener(MetadataListener listener) {
    listeners.add(listener);
    quorum.images.addListener(listener);
  }

  @Override
  public long leaseRemainingNs(long nowNs) {
    return session.leaseRemainingNs(nowNs);
  }

  @Override
  public long lapsedNs() {
    return session.lapsedNs();
  }

  @Override
  public void addLeaseListener(Runnable listener) {
    session.addLeaseListener(listener);
  }

  @Override
  public CompletableFuture<TopicInfo> createTopic(TopicSpec spec, boolean validateOnly) {
    if (spec.configs().values().stream().anyMatch(Objects::isNull)) {
      return CompletableFuture.failedFuture(
          new InvalidConfigurationException("Null value not supported for topic configs"));
    }
    return query(
            new Command.CreateTopic(Uuid.randomUuid(), spec, validateOnly),
            records -> ClusterImage.fromRecords(0, records).topics().iterator().next())
        .thenCompose(topic -> whenReady(topic).thenApply(_ -> topic));
  }

  @Override
  public CompletableFuture<Void> deleteTopic(Uuid topicId) {
    return submit(new Command.DeleteTopic(topicId));
  }

  @Override
  public CompletableFuture<Void> addPartitions(
      String topic, int count, List<List<Integer>> assignments, boolean validateOnly) {
    return submit(new Command.AddPartitions(topic, count, assignments, validateOnly))
        .thenCompose(_ -> whenReady(image().topic(topic)));
  }

  @Override
  public CompletableFuture<Void> alterConfigs(
      String topic, List<AlterConfigOp> changes, boolean validateOnly) {
    return submit(new Command.AlterConfigs(topic, /* replace= */ false, changes, validateOnly));
  }

  @Override
  public CompletableFuture<Void> replaceConfigs(
      String topic, Map<String, String> configs, boolean validateOnly) {
    List<AlterConfigOp> changes = new ArrayList<>();
    configs.forEach(
        (key, value) ->
            changes.add(new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET)));
    return submit(new Command.AlterConfigs(topic, /* replace= */ true, changes, validateOnly));
  }

  @Override
  public CompletableFuture<Void> confirmDiscards(long version) {
    return submit(new Command.ConfirmDiscards(brokerId(), version));
  }

  @Override
  public CompletableFuture<Void> raiseLeaderEpoch(Uuid topicId, int partition, int logEpoch) {
    return submit(new Command.RaiseLeaderEpoch(topicId, partition, logEpoch));
  }

  @Override
  public CompletableFuture<ProducerIdBlock> allocateProducerIds(long atLeast) {
    return query(
        new Command.AllocateProducerIds(
            PRODUCER_ID_BLOCK, quorum.identity.generation().firstProducerId() + atLeast),
        records ->
            new ProducerIdBlock(
                ((MetadataRecord.ProducerIds) records.getFirst()).next() - PRODUCER_ID_BLOCK,
                PRODUCER_ID_BLOCK));
  }

  @Override
  public CompletableFuture<Void> alterIsr(IsrChange change) {
    return submit(new Command.AlterIsr(brokerId(), brokerEpoch(), change));
  }

  @Override
  public void reportLogEnd(LogEnd end) {
    session.report(end);
  }

  @Override
  public CompletableFuture<Void> leaveIsr(Uuid topicId, int partition) {
    return submit(new Command.LeaveIsr(brokerId(), brokerEpoch(), topicId, partition));
  }

  @Override
  public CompletableFuture<Void> stepAside(Uuid topicId, int partition) {
    return image().level() < MetadataLevel.SECOND
        ? leaveIsr(topicId, partition)
        : submit(new Command.StepAside(brokerId(), brokerEpoch(), topicId, partition));
  }

  @Override
  public CompletableFuture<Void> noteDeletion(
      Uuid topicId, int partition, RecordDeletion deletion) {
    return submit(new Command.NoteDeletion(topicId, partition, deletion));
  }

  @Override
  public CompletableFuture<Void> electLeader(TopicPartition partition, ElectionType type) {
    return submit(new Command.ElectLeader(partition, type));
  }

  @Override
  public CompletableFuture<Void> reassign(TopicPartition partition, List<Integer> replicas) {
    return submit(new Command.Reassign(partition, replicas));
  }

  @Override
  public CompletableFuture<Void> cancelReassignment(TopicPartition partition) {
    return submit(new Command.CancelReassignment(partition));
  }

  @Override
  public CompletableFuture<Void> unregisterBroker(int id) {
    return submit(new Command.Unregister(id));
  }

  @Override
  public CompletableFuture<Void> createAcl(AclBinding acl) {
    return submit(new Command.CreateAcl(acl));
  }

  @Override
  public CompletableFuture<List<AclBinding>> deleteAcls(AclBindingFilter filter) {
    return query(
        new Command.DeleteAcls(filter),
        records ->
            records.stream().map(record -> ((MetadataRecord.RemoveAcl) record).acl()).toList());
  }

  @Override
  public CompletableFuture<Void> alterGroupConfigs(
      String groupId, Map<String, String> set, List<String> unset) {
    return submit(new Command.AlterGroupConfigs(groupId, set, unset));
  }

  @Override
  public CompletableFuture<Void> alterQuotas(
      QuotaEntity entity, Map<String, Double> set, List<String> unset) {
    return submit(new Command.AlterQuotas(entity, set, unset));
  }

  @Override
  public CompletableFuture<Void> alterBrokerConfigs(
      int id, Map<String, String> set, List<String> unset) {
    return submit(new Command.AlterBrokerConfigs(id, set, unset));
  }

  @Override
  public CompletableFuture<Void> putCredential(ScramCredential credential) {
    return submit(new Command.PutCredential(credential));
  }

  @Override
  public CompletableFuture<Void> deleteCredential(ScramCredential.Key key) {
    return submit(new Command.DeleteCredential(key));
  }

  @Override
  public CompletableFuture<QuorumStatus> describeQuorum() {
    return call(new PeerCall.Describe()).thenApply(outcome -> outcome.read(CallFormats.STATUS));
  }

  @Override
  public CompletableFuture<Void> addVoter(int id) {
    return call(new PeerCall.SetVote(id, true)).thenAccept(_ -> {});
  }

  @Override
  public CompletableFuture<Void> removeVoter(int id) {
    return call(new PeerCall.SetVote(id, false)).thenAccept(_ -> {});
  }

  private CompletableFuture<Void> whenReady(@Nullable TopicInfo topic) {
    if (topic == null) {
      return CompletableFuture.completedFuture(null);
    }
    return CompletableFuture.allOf(
            listeners.stream()
                .map(listener -> listener.whenReady(topic.id()))
                .toArray(CompletableFuture<?>[]::new))
        .completeOnTimeout(null, READY_TIMEOUT_NS, TimeUnit.NANOSECONDS);
  }

  private CompletableFuture<Void> submit(Command command) {
    return call(new PeerCall.Submit(command)).thenAccept(_ -> {});
  }

  private <T> CompletableFuture<T> query(
      Command command, Function<List<MetadataRecord>, T> result) {
    return call(new PeerCall.Submit(command))
        .thenApply(outcome -> result.apply(outcome.read(MetadataFormats.RECORDS)));
  }

  private CompletableFuture<PeerReply.Outcome> call(PeerCall call) {
    return quorum
        .link
        .call(call, CALL_TIMEOUT_NS)
        .thenCompose(
            outcome ->
                tenure
                    .reach(outcome.version(), CALL_TIMEOUT_NS)
                    .thenApply(
                        _ -> {
                          if (quorum.images.deliveredVersion() < outcome.version()) {
                            throw new TimeoutException(
                                "The change was decided, but this broker's metadata has not caught up");
                          }
                          return outcome.orThrow();
                        }));
  }
}
