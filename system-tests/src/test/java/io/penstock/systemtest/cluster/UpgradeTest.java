package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.client.PenstockShareConsumer;
import io.penstock.client.Transport;
import io.penstock.systemtest.contract.RawClient;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Release;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an earlier release stored and serves carries on under this one. */
class UpgradeTest {
  private static final int RECORDS = 600;
  private static final int TRIMMED = 250;
  private static final int KEYS = 40;
  private static final String GROUP = "billing";
  private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");
  private static final TopicPartition PLAIN = new TopicPartition("plain", 0);
  private static final TopicPartition CUT = new TopicPartition("trimmed", 0);
  private static final TopicPartition COMPACTED = new TopicPartition("compacted", 0);

  @RegisterExtension static final Rig rig = new Rig();
  private static Release release;

  @BeforeAll
  static void buildTheRelease() throws IOException {
    release = Release.build(rig);
  }

  @ParameterizedTest(name = "killed: {0}")
  @ValueSource(booleans = {false, true})
  void aDataFolderOpensWhole(boolean killed) throws Exception {
    BrokerProcess broker = releasedBroker();
    Admin admin = broker.admin();
    fill(broker, admin);
    assertAWorkerIsToldWhatItNeeds(broker);
    try (var survivor = release.producer(broker.clientSettings())) {
      survivor.send(record(PLAIN, RECORDS)).get();
      Map<String, Object> before = contents(broker, admin);

      if (killed) {
        broker.kill();
      }
      broker.release(null).restart();

      assertThat(contents(broker, admin)).isEqualTo(before);
      assertThat(survivor.send(record(PLAIN, RECORDS + 1)).get().offset()).isEqualTo(RECORDS + 1);
      awaitTheNewestLevel(admin);
    }
  }

  @Test
  @Tag("long")
  void aBackupOfTheReleaseIsRestoredWhole() throws Exception {
    BrokerProcess broker = releasedBroker().allowLoggedErrors("compaction are paused");
    Admin admin = broker.admin();
    fill(broker, admin);
    try (var producer = release.producer(broker.clientSettings())) {
      producer.send(record(PLAIN, RECORDS)).get();
    }
    Map<String, Object> before = contents(broker, admin);
    broker.kill();

    Commands.run("cluster recover " + broker.dataFolder() + " --from-backup --execute");
    broker.release(null).start();

    assertThat(contents(broker, admin)).isEqualTo(before);
    awaitTheNewestLevel(admin);
  }

  @Test
  void aClusterIsUpgradedOneBrokerAtATimeUnderLoad() throws Exception {
    Cluster cluster = rig.cluster(3).each(broker -> broker.release(release)).start();
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(Workload.topic());
    Map<String, Object> settings = cluster.clientSettings();
    var released =
        new Workload.Clients(
            "RELEASED", () -> release.producer(settings), () -> release.consumer(settings));
    Workload workload = rig.own(new Workload(operator, settings, released));
    workload.awaitProgress();

    for (BrokerProcess broker : cluster.brokers()) {
      assertThat(level(operator.admin())).isLessThan(MetadataLevel.NEWEST);
      var state = new LeaderState(cluster, operator, broker, settings);
      new Runbook(rig, "cluster.md", "Upgrading")
          .with("10.0.0.1:9092", broker.bootstrapServers())
          .on(
              "systemctl stop penstock",
              () -> {
                broker.stop();
                workload.awaitProgress();
                state.assertTakenOver();
              })
          .on(
              "mv -T /opt/penstock /opt/penstock.old && mv -T /opt/penstock.new /opt/penstock",
              () -> broker.release(null))
          .on("systemctl start penstock", broker::start)
          .follow(1);
      operator.awaitHealthy();
      workload.awaitProgress();
      if (broker.equals(cluster.brokers().getFirst())) {
        assertNewerGroupsMustWait(broker);
        assertTransactionsMustWait(broker);
      }
    }
    awaitTheNewestLevel(operator.admin());
    assertThat(operator.admin().fenceProducers(List.of("t")).epochId("t").get()).isZero();
    Machine.await("one-sided reads").until(workload::readTransports, Set.of(Transport.SHM)::equals);

    // The new level's records must load, and fail over, beside the old ones.
    cluster.broker(operator.quorum().leaderId()).kill();
    workload.awaitProgress();
    cluster.start();
    workload.finish();
    cluster.each(BrokerProcess::kill);
    workload.check(cluster.brokers().stream().map(BrokerProcess::dataFolder).toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"read_uncommitted", "read_committed"})
  void aReleasedReaderIsHandedNoMarker(String isolation) throws Exception {
    String address = rig.embeddedBroker(Map.of()).bootstrapServers();
    rig.createTopic(address, new NewTopic(PLAIN.topic(), 1, (short) 1));
    try (var producer =
        ClientKind.STOCK.producer(
            new HashMap<>(Map.of("bootstrap.servers", address, "transactional.id", "t")))) {
      producer.initTransactions();
      for (int number = 0; number < 3; number++) {
        producer.beginTransaction();
        producer.send(record(PLAIN, number)).get();
        if (number == 1) {
          producer.abortTransaction();
        } else {
          producer.commitTransaction();
        }
      }
    }
    Map<String, Object> settings =
        new HashMap<>(Map.of("bootstrap.servers", address, "isolation.level", isolation));

    List<Long> offsets = new ArrayList<>();
    try (var consumer = release.consumer(settings)) {
      consumer.assign(List.of(PLAIN));
      consumer.seek(PLAIN, 0);
      Machine.await("the last marker")
          .pollInSameThread()
          .until(
              () -> {
                consumer
                    .poll(Duration.ofMillis(20))
                    .forEach(record -> offsets.add(record.offset()));
                return consumer.position(PLAIN) == 6;
              });
    }
    assertThat(offsets)
        .isEqualTo(isolation.equals("read_committed") ? List.of(0L, 4L) : List.of(0L, 2L, 4L));

    // Its one-sided feed knows no stable offset, so it must not get one.
    settings.put("penstock.transport", "shm");
    try (var consumer = release.consumer(settings)) {
      consumer.assign(List.of(PLAIN));
      consumer.seek(PLAIN, 0);
      assertThatThrownBy(() -> consumer.poll(Machine.patience())).hasMessageContaining("version");
    }
  }

  private static BrokerProcess releasedBroker() {
    return rig.broker()
        .release(release)
        .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
        .set("super.users", "User:ANONYMOUS")
        .set("log.cleaner.backoff.ms", 100)
        .start();
  }

  private static void assertAWorkerIsToldWhatItNeeds(BrokerProcess released) {
    Map<String, Object> settings = new HashMap<>(released.clientSettings());
    settings.put("group.id", GROUP);
    var bytes = new ByteArrayDeserializer();
    try (var worker = new PenstockShareConsumer<>(settings, bytes, bytes)) {
      worker.subscribe(List.of(PLAIN.topic()));
      assertThatThrownBy(() -> worker.poll(Duration.ofSeconds(30)))
          .isInstanceOf(UnsupportedVersionException.class)
          .hasMessageContaining("does not serve share groups");
    }
  }

  /** A broker of the release could not load what they store. */
  private static void assertNewerGroupsMustWait(BrokerProcess upgraded) {
    try (var raw = new RawClient(upgraded.bootstrapServers())) {
      var consumer = new ConsumerGroupHeartbeatRequestData().setGroupId(GROUP);
      var streams = new StreamsGroupHeartbeatRequestData().setGroupId(GROUP);
      var share = new ShareGroupHeartbeatRequestData().setGroupId(GROUP);
      var configs = new AlterConfigsRequestData();
      configs
          .resources()
          .add(
              new AlterConfigsRequestData.AlterConfigsResource()
                  .setResourceType(ConfigResource.Type.GROUP.id())
                  .setResourceName(GROUP));
      assertThat(
              List.of(
                  raw.call(consumer, 1, ConsumerGroupHeartbeatResponseData.class).errorMessage(),
                  raw.call(streams, 0, StreamsGroupHeartbeatResponseData.class).errorMessage(),
                  raw.call(share, 1, ShareGroupHeartbeatResponseData.class).errorMessage(),
                  raw.call(configs, 2, AlterConfigsResponseData.class)
                      .responses()
                      .getFirst()
                      .errorMessage()))
          .allMatch(
              message -> message.contains("once every broker of the cluster has been upgraded"));
    }
  }

  /** A released follower could not keep a transaction's state. */
  private static void assertTransactionsMustWait(BrokerProcess upgraded) {
    try (var raw = new RawClient(upgraded.bootstrapServers())) {
      var find =
          new FindCoordinatorRequestData().setKey("t").setKeyType(CoordinatorType.TRANSACTION.id());
      assertThat(raw.call(find, 3, FindCoordinatorResponseData.class).errorCode())
          .isEqualTo(Errors.COORDINATOR_NOT_AVAILABLE.code());
      assertThat(
              raw.call(new MetadataRequestData().setTopics(null), 12, MetadataResponseData.class)
                  .topics())
          .noneMatch(topic -> topic.name().equals("__transaction_state"));
    }
  }

  private static void awaitTheNewestLevel(Admin admin) {
    Machine.await("the newest metadata level").until(() -> level(admin) == MetadataLevel.NEWEST);
  }

  /** The first release names none. */
  private static int level(Admin admin) throws Exception {
    var features = admin.describeFeatures().featureMetadata().get().finalizedFeatures();
    var level = features.get(MetadataLevel.FEATURE);
    return level == null ? MetadataLevel.FIRST : level.maxVersionLevel();
  }

  /** Stores something of every kind that the release can. */
  private static void fill(BrokerProcess broker, Admin admin) throws Exception {
    broker.createTopic(PLAIN.topic(), 3, Map.of("segment.bytes", "4096", "retention.ms", "-1"));
    broker.createTopic(CUT.topic(), 1, Map.of("segment.bytes", "4096"));
    broker.createTopic(
        COMPACTED.topic(), 1, Map.of("segment.bytes", "4096", "cleanup.policy", "compact"));
    broker.createTopic("deleted", 1, Map.of());
    admin.deleteTopics(List.of("deleted")).all().get();
    int written = 0;
    for (String codec : CODECS) {
      Map<String, Object> settings = broker.clientSettings(Transport.SHM);
      settings.putAll(Map.of("compression.type", codec, "batch.size", 512));
      try (var producer = release.producer(settings)) {
        for (int i = 0; i < RECORDS / CODECS.size(); i++, written++) {
          for (TopicPartition partition : List.of(PLAIN, CUT, COMPACTED)) {
            var _ = producer.send(record(partition, written));
          }
        }
      }
    }
    Machine.await("a compaction").until(() -> read(broker, COMPACTED).size() < RECORDS);
    admin.deleteRecords(Map.of(CUT, RecordsToDelete.beforeOffset(TRIMMED))).all().get();

    Map<String, Object> member = broker.clientSettings(Transport.SHM);
    member.putAll(Map.of("group.id", GROUP, "enable.auto.commit", false));
    try (var consumer = release.consumer(member)) {
      consumer.subscribe(List.of(PLAIN.topic()));
      Machine.await("an assignment")
          .pollInSameThread()
          .until(
              () ->
                  consumer.poll(Duration.ofMillis(20)).isEmpty()
                      && !consumer.assignment().isEmpty());
      consumer.commitSync(Map.of(PLAIN, new OffsetAndMetadata(123, "a note")));
    }
    var topic = new ResourcePattern(ResourceType.TOPIC, "pl", PatternType.PREFIXED);
    var read = new AccessControlEntry("User:ann", "*", AclOperation.READ, AclPermissionType.ALLOW);
    admin.createAcls(List.of(new AclBinding(topic, read))).all().get();
    var scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096);
    admin
        .alterUserScramCredentials(
            List.of(new UserScramCredentialUpsertion("ann", scram, "secret")))
        .all()
        .get();
  }

  /** All that a user can see of what {@link #fill} stored. */
  private static Map<String, Object> contents(BrokerProcess broker, Admin admin) throws Exception {
    Map<String, Object> contents = new TreeMap<>();
    contents.put("cluster", admin.describeCluster().clusterId().get());
    for (TopicDescription topic :
        admin.describeTopics(admin.listTopics().names().get()).allTopicNames().get().values()) {
      var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
      List<String> configs =
          admin.describeConfigs(List.of(resource)).all().get().get(resource).entries().stream()
              .filter(entry -> entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG)
              .map(entry -> entry.name() + "=" + entry.value())
              .sorted()
              .toList();
      contents.put(topic.name(), List.of(topic.topicId(), topic.partitions().size(), configs));
    }
    var offsets = admin.listConsumerGroupOffsets(GROUP).partitionsToOffsetAndMetadata().get();
    assertThat(offsets.get(PLAIN).offset()).isEqualTo(123);
    contents.put("offsets", offsets);
    contents.put("acls", List.copyOf(admin.describeAcls(AclBindingFilter.ANY).values().get()));
    contents.put("users", admin.describeUserScramCredentials().all().get());

    List<Seen> plain = read(broker, PLAIN);
    List<Seen> cut = read(broker, CUT);
    // Compaction may have come further, so only each key's last record counts.
    Map<String, Seen> latest = new TreeMap<>();
    read(broker, COMPACTED).forEach(seen -> latest.put(seen.key(), seen));
    assertThat(List.of(plain.size(), cut.size(), latest.size()))
        .containsExactly(RECORDS + 1, RECORDS - TRIMMED, KEYS);
    contents.put("records", List.of(plain, cut, latest));
    return contents;
  }

  private record Seen(long offset, long timestamp, String key, String value, String headers) {}

  private static List<Seen> read(BrokerProcess broker, TopicPartition partition) {
    List<Seen> seen = new ArrayList<>();
    try (var consumer = ClientKind.STOCK.consumer(broker.clientSettings())) {
      consumer.assign(List.of(partition));
      consumer.seekToBeginning(List.of(partition));
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      while (consumer.position(partition) < end) {
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          seen.add(
              new Seen(
                  record.offset(),
                  record.timestamp(),
                  new String(record.key(), UTF_8),
                  new String(record.value(), UTF_8),
                  record.headers().toString()));
        }
      }
    }
    return seen;
  }

  private static ProducerRecord<byte[], byte[]> record(TopicPartition partition, int number) {
    byte[] key = ("key " + number % KEYS).getBytes(UTF_8);
    byte[] value = ("value " + number).repeat(1 + number % 7).getBytes(UTF_8);
    var record = new ProducerRecord<>(partition.topic(), partition.partition(), key, value);
    record.headers().add("number", Integer.toString(number).getBytes(UTF_8));
    return record;
  }
}
