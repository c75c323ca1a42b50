package io.penstock.systemtest.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.operations.records.LogAccess;
import io.penstock.operations.records.OffsetVector;
import io.penstock.operations.records.RecordFilter;
import io.penstock.operations.records.RecordQuery;
import io.penstock.operations.records.RecordScan;
import io.penstock.operations.records.ScanResult;
import io.penstock.operations.records.StoredRecord;
import io.penstock.operations.records.StoredRecord.Clip;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Scans, page after page, against what Kafka's consumer reads. */
class RecordScanTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final String MIXED = "mixed";
  private static final int PARTITIONS = 3;
  private static final Clip CLIP = new Clip(16, 0, 16, 1, 8);

  private static String servers;
  private static Admin admin;
  private static LogAccess access;

  /**
   * Batches of every size and codec, times out of order, aborted transactions and a trimmed start.
   */
  @BeforeAll
  static void write() throws Exception {
    servers =
        rig.embeddedBroker(
                Map.of(
                    "log.cleaner.backoff.ms",
                    "50",
                    "log.retention.check.interval.ms",
                    "50",
                    "transaction.state.log.num.partitions",
                    "1"))
            .bootstrapServers();
    admin = rig.admin(servers);
    access = rig.own(new LogAccess(Map.of("bootstrap.servers", servers)));
    rig.createTopic(
        servers,
        new NewTopic(MIXED, PARTITIONS, (short) 1).configs(Map.of("segment.bytes", "1200000")));
    var random = new Random(18);
    long timeMs = System.currentTimeMillis() - 60_000;
    for (String codec : List.of("none", "zstd", "lz4")) {
      try (var producer = producer(Map.of("compression.type", codec, "transactional.id", codec))) {
        producer.initTransactions();
        for (int transaction = 0; transaction < 4; transaction++) {
          producer.beginTransaction();
          for (int i = random.nextInt(60); i >= 0; i--) {
            byte[] value = new byte[random.nextInt(20) == 0 ? 400_000 : random.nextInt(3000)];
            random.nextBytes(value);
            byte[] key = (random.nextInt(10) == 0 ? "aaAAb" : "aaaa").getBytes(UTF_8);
            var _ =
                producer.send(
                    new ProducerRecord<>(
                        MIXED,
                        random.nextInt(PARTITIONS),
                        (timeMs += 5) + random.nextInt(40),
                        key,
                        value));
          }
          producer.flush();
          if (transaction == 1) {
            producer.abortTransaction();
          } else {
            producer.commitTransaction();
          }
        }
      }
    }
    // A commit returns before its markers are written.
    await()
        .atMost(Machine.patience())
        .pollDelay(Duration.ZERO)
        .until(
            () ->
                admin.listTransactions().all().get().stream()
                    .allMatch(t -> t.state() == TransactionState.COMPLETE_COMMIT));
    admin
        .deleteRecords(Map.of(new TopicPartition(MIXED, 0), RecordsToDelete.beforeOffset(5)))
        .all()
        .get();
  }

  @ParameterizedTest
  @CsvSource({
    "7, 64000000, false, ''",
    "50, 1, true, ''",
    "20, 500000, true, ''",
    "3, 500000, false, AAAB"
  })
  void pagesHoldEveryRecordOnceAndInOrderWhateverStopsThem(
      int records, long bytes, boolean committed, String key) throws Exception {
    List<String> expected = consume(MIXED, committed, key);
    var limits = new RecordScan.Limits(records, CLIP, bytes, Duration.ofMinutes(1));
    var filter = new RecordFilter(key, "", "");

    assertThat(expected).hasSizeGreaterThan(2 * records);
    assertThat(pageThrough(MIXED, new RecordQuery.Oldest(), filter, committed, limits))
        .isEqualTo(expected);
    assertThat(pageThrough(MIXED, new RecordQuery.Newest(), filter, committed, limits))
        .isEqualTo(expected);
  }

  @Test
  void partitionsAreMergedByTimeAndCompactionsGapsAreCrossed() throws Exception {
    var compacted =
        Map.of(
            "cleanup.policy", "compact", "segment.bytes", "1024", "min.cleanable.dirty.ratio", "0");
    rig.createTopic(servers, new NewTopic("gaps", 2, (short) 1).configs(compacted));
    long timeMs = System.currentTimeMillis() - 60_000;
    try (var producer = producer(Map.of("batch.size", "300"))) {
      for (int i = 0; i < 600; i++) {
        byte[] key = (i % 101 == 0 || i >= 590 ? "kept" + i : "same").getBytes(UTF_8);
        var _ = producer.send(new ProducerRecord<>("gaps", i % 2, timeMs + i, key, new byte[50]));
      }
    }
    var limits = new RecordScan.Limits(4, CLIP, 1 << 20, Duration.ofMinutes(1));

    assertThat(scan("gaps", new RecordQuery.Newest(), limits).records())
        .extracting(record -> record.timestampMs() - timeMs)
        .containsExactly(599L, 598L, 597L, 596L);
    assertThat(
            scan("gaps", new RecordQuery.AtTime(Instant.ofEpochMilli(timeMs + 591)), limits)
                .records())
        .extracting(record -> record.timestampMs() - timeMs)
        .containsExactly(591L, 592L, 593L, 594L);
    await()
        .atMost(Machine.patience())
        .untilAsserted(
            () -> {
              List<String> left = consume("gaps", false, "");
              assertThat(left).hasSizeLessThan(100);
              assertThat(
                      pageThrough(
                          "gaps", new RecordQuery.Newest(), RecordFilter.NONE, false, limits))
                  .isEqualTo(left);
              assertThat(
                      pageThrough(
                          "gaps", new RecordQuery.Oldest(), RecordFilter.NONE, false, limits))
                  .isEqualTo(left);
            });
  }

  @Test
  void aScanWithNoTimeStillGetsFurtherAndSaysHowFar() throws Exception {
    var query =
        new RecordQuery(null, new RecordQuery.Oldest(), new RecordFilter("absent", "", ""), false);
    ScanResult result =
        new RecordScan(
                access, MIXED, query, new RecordScan.Limits(50, CLIP, 1 << 30, Duration.ZERO))
            .finish();

    assertThat(result.state()).isEqualTo(ScanResult.State.OUT_OF_TIME);
    assertThat(result.offsetsPassed()).isPositive().isLessThan(result.offsetsLeft());
  }

  @Test
  void aScanLeavesNoTraceAndRefusesAPlaceThatIsNotItsTopics() throws Exception {
    var limits = new RecordScan.Limits(1, CLIP, 1, Duration.ofMinutes(1));
    OffsetVector place = scan(MIXED, new RecordQuery.Oldest(), limits).reached();
    rig.createTopic(servers, new NewTopic("other", PARTITIONS, (short) 1));

    assertThatThrownBy(() -> scan("other", new RecordQuery.After(place), limits))
        .hasMessageContaining("another topic");
    assertThatThrownBy(() -> OffsetVector.parse(place.toString().substring(0, 9)))
        .hasMessageContaining("damaged");
    assertThatThrownBy(() -> scan("absent", new RecordQuery.Newest(), limits))
        .hasMessageContaining("no topic 'absent'");
    assertThat(admin.listTopics().names().get()).doesNotContain("absent");
    assertThat(admin.listGroups().all().get()).isEmpty();
  }

  private static ScanResult scan(String topic, RecordQuery.Start start, RecordScan.Limits limits)
      throws InterruptedException {
    return new RecordScan(
            access, topic, new RecordQuery(null, start, RecordFilter.NONE, false), limits)
        .finish();
  }

  /** The records' places, by partition, each partition's from the oldest on. */
  private static List<String> pageThrough(
      String topic,
      RecordQuery.Start start,
      RecordFilter filter,
      boolean committed,
      RecordScan.Limits limits)
      throws InterruptedException {
    List<StoredRecord> all = new ArrayList<>();
    ScanResult page;
    do {
      page =
          new RecordScan(access, topic, new RecordQuery(null, start, filter, committed), limits)
              .finish();
      assertThat(page.offsetsPassed()).isPositive();
      assertThat(page.records()).hasSizeLessThanOrEqualTo(limits.records());
      all.addAll(page.records());
      OffsetVector place = OffsetVector.parse(page.reached().toString());
      start = start.isNewestFirst() ? new RecordQuery.Before(place) : new RecordQuery.After(place);
    } while (page.offsetsLeft() > 0);
    return (start.isNewestFirst() ? all.reversed() : all)
        .stream()
            .sorted(Comparator.comparingInt(StoredRecord::partition))
            .map(record -> record.partition() + ":" + record.offset())
            .toList();
  }

  private static List<String> consume(String topic, boolean committed, String key) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            servers,
            "isolation.level",
            committed ? "read_committed" : "read_uncommitted",
            "fetch.max.wait.ms",
            5);
    List<String> places = new ArrayList<>();
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer())) {
      for (int number = 0; number < consumer.partitionsFor(topic).size(); number++) {
        var partition = new TopicPartition(topic, number);
        consumer.assign(List.of(partition));
        consumer.seekToBeginning(List.of(partition));
        long end = consumer.endOffsets(List.of(partition)).get(partition);
        while (consumer.position(partition) < end) {
          for (var record : consumer.poll(Duration.ofMillis(20))) {
            if (record.key().toUpperCase(Locale.ROOT).contains(key)) {
              places.add(number + ":" + record.offset());
            }
          }
        }
      }
    }
    return places;
  }

  private static KafkaProducer<byte[], byte[]> producer(Map<String, Object> more) {
    Map<String, Object> settings = new HashMap<>(more);
    settings.putAll(Map.of("bootstrap.servers", servers, "retry.backoff.ms", 5));
    return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }
}
