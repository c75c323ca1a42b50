package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.BRIEFLY;
import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ShareGroupDescription;
import org.apache.kafka.clients.admin.SharePartitionOffsetInfo;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** A test's share group and its topic. Settings are given as key, value, key, value. */
final class WorkQueue {
  /** The shortest that Apache Kafka allows. */
  static final int SHORT_LOCK_MS = 1000;

  private final Fixture fixture;
  private final List<TopicPartition> partitions;

  /** A group that starts at the earliest offset, and whose locks outlast any ordinary test. */
  WorkQueue(Fixture fixture, List<TopicPartition> partitions, Object... groupSettings) {
    this.fixture = fixture;
    this.partitions = partitions;
    Map<String, String> settings = new HashMap<>();
    settings.put("share.auto.offset.reset", "earliest");
    settings.put("share.record.lock.duration.ms", "60000");
    for (int i = 0; i < groupSettings.length; i += 2) {
      settings.put((String) groupSettings[i], groupSettings[i + 1].toString());
    }
    configure(fixture, fixture.group(), settings);
  }

  /** The same, on a new topic of one partition. */
  static WorkQueue of(Fixture fixture, Object... groupSettings) {
    return new WorkQueue(fixture, fixture.topic(1), groupSettings);
  }

  static void configure(Fixture fixture, String group, Map<String, String> settings) {
    get(alter(fixture, group, settings));
    eventually()
        .until(() -> settingsOf(fixture, group).entrySet().containsAll(settings.entrySet()));
  }

  static Future<Void> alter(Fixture fixture, String group, Map<String, String> settings) {
    List<AlterConfigOp> changes = new ArrayList<>();
    settings.forEach(
        (key, value) ->
            changes.add(new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET)));
    var resource = new ConfigResource(ConfigResource.Type.GROUP, group);
    return fixture.admin().incrementalAlterConfigs(Map.of(resource, changes)).all();
  }

  static Map<String, String> settingsOf(Fixture fixture, String group) {
    var resource = new ConfigResource(ConfigResource.Type.GROUP, group);
    Map<String, String> settings = new HashMap<>();
    get(fixture.admin().describeConfigs(List.of(resource)).all())
        .get(resource)
        .entries()
        .forEach(entry -> settings.put(entry.name(), entry.value()));
    return settings;
  }

  /** The first poll that returns anything. No later poll has acknowledged it. */
  static List<ConsumerRecord<String, String>> take(ShareConsumer<String, String> worker) {
    return take(worker, 1, null);
  }

  /**
   * Polls until at least so many records have come, or once for 0, and answers each unless told
   * null.
   */
  static List<ConsumerRecord<String, String>> take(
      ShareConsumer<String, String> worker, int count, AcknowledgeType answer) {
    List<ConsumerRecord<String, String>> records = new ArrayList<>();
    pollUntil(
        count + " jobs",
        () -> {
          // A poll of Kafka's client that comes back empty may leave a fetch behind, to take more.
          Duration timeout = count == 0 ? BRIEFLY : Machine.patience();
          for (ConsumerRecord<String, String> record : worker.poll(timeout)) {
            records.add(record);
            if (answer != null) {
              worker.acknowledge(record, answer);
            }
          }
          return records.size() >= count;
        });
    return records;
  }

  /** Accepts at least so many jobs, has that confirmed, and returns their values. */
  static List<String> finish(ShareConsumer<String, String> worker, int count) {
    List<String> values = valuesOf(take(worker, count, ACCEPT));
    commit(worker);
    return values;
  }

  /** Commits, and checks that every partition agreed. */
  static void commit(ShareConsumer<?, ?> worker) {
    assertThat(worker.commitSync().values()).allSatisfy(error -> assertThat(error).isEmpty());
  }

  /** Keeps a worker polling until the condition holds, and checks that it is given nothing. */
  static void idleUntil(String what, BooleanSupplier condition, ShareConsumer<?, ?> worker) {
    pollUntil(
        what,
        () -> {
          assertThat(worker.poll(BRIEFLY)).as("jobs before %s", what).isEmpty();
          return condition.getAsBoolean();
        });
  }

  /** The transport that a worker is using, or null for Kafka's. */
  static Object transportOf(ShareConsumer<?, ?> worker) {
    return worker.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("penstock-transport"))
        .map(Metric::metricValue)
        .findAny()
        .orElse(null);
  }

  static List<String> valuesOf(List<ConsumerRecord<String, String>> records) {
    return records.stream().map(ConsumerRecord::value).toList();
  }

  /** Each record as {@code value#deliveryCount}. */
  static List<String> countsOf(List<ConsumerRecord<String, String>> records) {
    return records.stream()
        .map(record -> record.value() + "#" + record.deliveryCount().orElseThrow())
        .toList();
  }

  TopicPartition partition() {
    return partitions.get(0);
  }

  String topic() {
    return partition().topic();
  }

  /** Adds one batch to the first partition. */
  void add(String... jobs) {
    add(partition(), List.of(jobs));
  }

  void add(TopicPartition partition, List<String> jobs) {
    long now = System.currentTimeMillis();
    SimpleRecord[] records =
        jobs.stream()
            .map(job -> new SimpleRecord(now, "key".getBytes(UTF_8), job.getBytes(UTF_8)))
            .toArray(SimpleRecord[]::new);
    try (RawClient raw = fixture.raw()) {
      assertThat(
              raw.produce(partition, MemoryRecords.withRecords(Compression.NONE, records))
                  .errorCode())
          .isZero();
    }
  }

  /** A subscribed worker that acknowledges explicitly. */
  ShareConsumer<String, String> worker(Object... settings) {
    return workerUsing(fixture.clients(), settings);
  }

  ShareConsumer<String, String> implicitWorker() {
    return worker("share.acknowledgement.mode", "implicit");
  }

  ShareConsumer<String, String> workerUsing(Clients kind, Object... settings) {
    Object[] all =
        Stream.concat(Stream.of("share.acknowledgement.mode", "explicit"), Stream.of(settings))
            .toArray();
    ShareConsumer<String, String> worker = fixture.shareConsumer(kind, all);
    worker.subscribe(List.of(topic()));
    return worker;
  }

  ShareGroupDescription describe() {
    String group = fixture.group();
    return get(fixture.admin().describeShareGroups(List.of(group)).all()).get(group);
  }

  /** The partitions that have a start offset. */
  Map<TopicPartition, SharePartitionOffsetInfo> offsets() {
    var result =
        fixture
            .admin()
            .listShareGroupOffsets(Map.of(fixture.group(), new ListShareGroupOffsetsSpec()));
    Map<TopicPartition, SharePartitionOffsetInfo> offsets =
        new HashMap<>(get(result.partitionsToOffsetInfo(fixture.group())));
    offsets.values().removeIf(Objects::isNull);
    return offsets;
  }

  /** Whether every partition reports its lag, and they add up to this. */
  boolean lagIs(long expected) {
    Map<TopicPartition, SharePartitionOffsetInfo> offsets = offsets();
    List<Long> lags =
        partitions.stream()
            .filter(offsets::containsKey)
            .flatMap(each -> offsets.get(each).lag().stream())
            .toList();
    return lags.size() == partitions.size()
        && lags.stream().mapToLong(lag -> lag).sum() == expected;
  }

  void awaitLag(long expected) {
    eventually().alias("a lag of " + expected).until(() -> lagIs(expected));
  }

  void awaitNoMembers() {
    eventually().until(() -> describe().members().isEmpty());
  }

  /**
   * Checks that no job is waiting. Jobs go out oldest first, so any would come before a new one.
   */
  void assertNothingLeftFor(ShareConsumer<String, String> worker) {
    add("last");
    assertThat(finish(worker, 1)).containsExactly("last");
  }
}
