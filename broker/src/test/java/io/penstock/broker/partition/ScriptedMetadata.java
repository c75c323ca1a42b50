package io.penstock.broker.partition;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataListener;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.metadata.TopicDefaults;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.Uuid;

/** Metadata for broker 1 of three and one partition, in which the test plays the controller. */
public final class ScriptedMetadata {
  static final String TOPIC = "orders";
  public static final Uuid TOPIC_ID = new Uuid(5, 5);
  static final long BROKER_EPOCH = 1;

  final List<IsrChange> proposals = new CopyOnWriteArrayList<>();
  final List<LogEnd> logEnds = new CopyOnWriteArrayList<>();
  final List<Long> confirmedVersions = new CopyOnWriteArrayList<>();
  final AtomicInteger requestsToLeave = new AtomicInteger();

  /** Shows in the image from the next assignment on. */
  volatile RecordDeletion deletion = RecordDeletion.NONE;

  private volatile ClusterImage image = ClusterImage.EMPTY;
  private volatile boolean lease = true;
  private MetadataListener listener = (_, _) -> {};
  private Runnable leaseListener = () -> {};

  public ScriptedMetadata() {
    for (int id = 1; id <= 3; id++) {
      commit(
          new MetadataRecord.PutBroker(
              new BrokerInfo(
                  id,
                  BROKER_EPOCH,
                  Uuid.ONE_UUID,
                  Uuid.ONE_UUID,
                  Map.of(),
                  null,
                  null,
                  BrokerInfo.State.ACTIVE)));
    }
  }

  public MetadataService service() {
    return (MetadataService)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {MetadataService.class},
            (_, method, arguments) ->
                switch (method.getName()) {
                  case "brokerId" -> 1;
                  case "brokerEpoch" -> BROKER_EPOCH;
                  case "image" -> image;
                  case "holdsLease" -> lease;
                  case "topicDefaults" -> new TopicDefaults(Settings.of(Map.of()));
                  case "addListener" -> listen((MetadataListener) arguments[0]);
                  case "addLeaseListener" -> {
                    leaseListener = (Runnable) arguments[0];
                    yield null;
                  }
                  case "alterIsr" ->
                      CompletableFuture.completedFuture(proposals.add((IsrChange) arguments[0]));
                  case "leaveIsr" ->
                      CompletableFuture.completedFuture(requestsToLeave.incrementAndGet());
                  case "noteDeletion" ->
                      CompletableFuture.runAsync(
                          () -> deletion = (RecordDeletion) arguments[2], Runnable::run);
                  case "confirmDiscards" ->
                      CompletableFuture.completedFuture(confirmedVersions.add((Long) arguments[0]));
                  case "reportLogEnd" -> logEnds.add((LogEnd) arguments[0]);
                  default -> throw new UnsupportedOperationException(method.getName());
                });
  }

  /** Creates the topic, led by the first replica. */
  public void create(Map<String, String> configs, Integer... replicas) {
    commit(
        new MetadataRecord.PutTopic(TOPIC_ID, TOPIC, configs),
        new MetadataRecord.PutPartition(
            TOPIC_ID, PartitionInfo.create(0, List.of(replicas), List.of(replicas))));
  }

  void configure(Map<String, String> configs) {
    commit(new MetadataRecord.PutTopic(TOPIC_ID, TOPIC, configs));
  }

  public void raiseLevel() {
    commit(new MetadataRecord.Level(MetadataLevel.SECOND));
  }

  void delete() {
    commit(new MetadataRecord.RemoveTopic(TOPIC_ID));
  }

  public void assign(int leader, Integer... isr) {
    PartitionInfo old = image.partition(TOPIC_ID, 0);
    int leaderEpoch = old.leaderEpoch() + (leader == old.leader() ? 0 : 1);
    commit(
        new MetadataRecord.PutPartition(
            TOPIC_ID,
            new PartitionInfo(
                0,
                old.replicas(),
                List.of(isr),
                List.of(),
                leader,
                leaderEpoch,
                old.partitionEpoch() + 1,
                List.of(),
                List.of(),
                deletion)));
  }

  void setLease(boolean held) {
    lease = held;
    leaseListener.run();
  }

  private MetadataListener listen(MetadataListener next) {
    listener = next;
    next.onImage(ClusterImage.EMPTY, image);
    return next;
  }

  private void commit(MetadataRecord... records) {
    ClusterImage previous = image;
    image = previous.apply(List.of(records));
    listener.onImage(previous, image);
    listener.whenReady(TOPIC_ID).join();
  }
}
