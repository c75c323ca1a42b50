package io.penstock.broker.follower;

import static io.penstock.broker.follower.ReplicationThrottles.UNLIMITED;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.penstock.broker.config.Settings;
import io.penstock.broker.follower.CatchUps.Pace;
import io.penstock.broker.follower.ReplicationThrottles.Rates;
import io.penstock.broker.metadata.BrokerAdmin;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.link.wire.FetchApi;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Broker 2 follows broker 1. */
class CatchUpsTest {
  private static final Uuid TOPIC = new Uuid(7, 7);
  private static final String LEADERS = "leader.replication.throttled.replicas";
  private static final String FOLLOWERS = "follower.replication.throttled.replicas";
  private static final String LEADER_RATE = "leader.replication.throttled.rate";
  private static final String FOLLOWER_RATE = "follower.replication.throttled.rate";
  private static final int PARTITIONS = CatchUps.SEATS + 2;

  private final ReplicationThrottles throttles = new ReplicationThrottles(2, Settings.of(Map.of()));
  private final CatchUps catchUps = new CatchUps(throttles);
  private final List<Integer> visited = new ArrayList<>();
  private ClusterImage image = ClusterImage.EMPTY;
  private long nowNs = System.nanoTime() + HOURS.toNanos(1);

  @BeforeEach
  void createTopic() {
    IntStream.rangeClosed(1, 3).forEach(id -> register(id, BrokerInfo.State.ACTIVE));
    list(Map.of());
    IntStream.range(0, PARTITIONS).forEach(index -> place(index, List.of(1, 2), List.of(1)));
  }

  @Test
  void aThrottleNeedsARateAListAndAReplicaOutOfSync() {
    list(Map.of(FOLLOWERS, "0:2, 01:2,2:3"));
    assertThat(throttles.rates()).isEmpty();

    set(2, FOLLOWER_RATE, 1000);
    assertThat(throttles.rates()).containsOnlyKeys(key(0), key(1));

    place(0, List.of(1, 2), List.of(1, 2));
    assertThat(throttles.rates()).isEqualTo(Map.of(key(1), new Rates(UNLIMITED, 1000)));

    list(Map.of());
    assertThat(throttles.rates()).isEmpty();
  }

  @Test
  void followersThatAreCatchingUpShareTheLeadersRate() {
    set(BrokerAdmin.EVERY_BROKER, LEADER_RATE, 5000);
    set(1, LEADER_RATE, 1000);
    list(Map.of(LEADERS, "0:1,1:1"));
    place(1, List.of(1, 3), List.of(1));
    assertThat(throttles.rates()).isEqualTo(Map.of(key(0), new Rates(500, UNLIMITED)));

    register(3, BrokerInfo.State.FENCED);
    assertThat(throttles.rates()).isEqualTo(Map.of(key(0), new Rates(1000, UNLIMITED)));
  }

  @Test
  void theThreadsOfTwoLeadersShareTheFollowersRate() {
    throttleAll();
    var other = new CatchUps(throttles);
    other.refresh();
    List<Pace> paces = List.of(pace(0), other.paceOf(key(1), () -> {}));
    long startNs = nowNs;

    for (int round = 0; round < 200; round++) {
      Pace pace = paces.get(round % 2);
      assertThat(pace.isAdmitted()).isTrue();
      nowNs += pace.waitNs(nowNs);
      pace.onCopied(500, false, nowNs);
    }

    assertThat(nowNs - startNs).isCloseTo(SECONDS.toNanos(100), withinPercentage(3));
  }

  @Test
  void replicasQueueForSeatsUntilTheThrottleGoes() {
    throttleAll();
    List<Pace> paces = IntStream.range(0, PARTITIONS).mapToObj(this::pace).toList();
    assertThat(paces).filteredOn(Pace::isAdmitted).hasSize(CatchUps.SEATS);

    paces.getFirst().onCopied(1, true, nowNs);
    assertThat(visited).containsExactly(CatchUps.SEATS);
    assertThat(paces).filteredOn(pace -> !pace.isAdmitted()).containsExactly(paces.getLast());

    list(Map.of());
    assertThat(visited).contains(PARTITIONS - 1);
    assertThat(paces).allMatch(Pace::isAdmitted).allMatch(pace -> pace.waitNs(nowNs) == 0);
  }

  @Test
  void aReplicaThatNeverCatchesUpPassesItsSeatOn() {
    throttleAll();
    List<Pace> paces = IntStream.range(0, PARTITIONS).mapToObj(this::pace).toList();
    assertThat(paces).filteredOn(Pace::isAdmitted).hasSize(CatchUps.SEATS);
    Pace busy = paces.getFirst();

    busy.onCopied(CatchUps.TURN_BYTES - 1, false, nowNs);
    assertThat(visited).isEmpty();
    busy.onCopied(1, false, nowNs);
    assertThat(busy.isAdmitted()).isFalse();

    paces.get(CatchUps.SEATS).onCopied(0, true, nowNs);
    paces.getLast().onCopied(0, true, nowNs);
    assertThat(visited).containsExactly(CatchUps.SEATS, CatchUps.SEATS + 1, 0);
    assertThat(busy.isAdmitted()).isTrue();
  }

  @Test
  void aReplicaAtTheWatermarkIsNotHeldUntilItFallsBehindAgain() {
    throttleAll();
    Pace pace = pace(0);
    assertThat(pace.isAdmitted()).isTrue();

    pace.onCopied(1_000_000, true, nowNs);
    assertThat(pace.waitNs(nowNs)).isZero();

    pace.onCopied(CatchUps.GRACE_BYTES, false, nowNs);
    assertThat(pace.waitNs(nowNs)).isGreaterThan(SECONDS.toNanos(5000));
  }

  private void throttleAll() {
    set(2, FOLLOWER_RATE, 1000);
    list(Map.of(FOLLOWERS, "*"));
  }

  private Pace pace(int index) {
    return catchUps.paceOf(key(index), () -> visited.add(index));
  }

  private static FetchApi.Key key(int index) {
    return new FetchApi.Key(TOPIC, index);
  }

  private void register(int id, BrokerInfo.State state) {
    apply(
        new MetadataRecord.PutBroker(
            new BrokerInfo(id, 1, TOPIC, TOPIC, Map.of(), null, null, state)));
  }

  private void list(Map<String, String> configs) {
    apply(new MetadataRecord.PutTopic(TOPIC, "t", configs));
  }

  private void place(int index, List<Integer> replicas, List<Integer> isr) {
    PartitionInfo old = image.partition(TOPIC, index);
    int epoch = old == null ? 0 : old.partitionEpoch() + 1;
    apply(
        new MetadataRecord.PutPartition(
            TOPIC,
            new PartitionInfo(
                index,
                replicas,
                isr,
                List.of(),
                1,
                0,
                epoch,
                List.of(),
                List.of(),
                RecordDeletion.NONE)));
  }

  private void set(int brokerId, String key, long rate) {
    apply(new MetadataRecord.PutBrokerConfigs(brokerId, Map.of(key, Long.toString(rate))));
  }

  private void apply(MetadataRecord change) {
    ClusterImage previous = image;
    image = image.apply(List.of(change));
    throttles.onImage(previous, image);
    catchUps.refresh();
  }
}
