package io.penstock.systemtest.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.Broker;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A reply that waits in a socket refers to the segment's own pages, and outlives the segment. */
class FetchUnderWayTest {
  private static final TopicPartition PARTITION = new TopicPartition("doomed", 0);

  /** Large enough to go by sendfile, and small enough to fit in the socket. */
  private static final String VALUE = "v".repeat(40_000);

  @RegisterExtension final Rig rig = new Rig();

  @ParameterizedTest
  @ValueSource(strings = {"delete", "compact"})
  void replyIsWholeAfterItsSegmentHasGone(String policy) throws Exception {
    Path data = rig.newFolder("data");
    Broker broker =
        rig.embeddedBroker(
            Map.of(
                "log.dirs",
                data.toString(),
                "log.retention.check.interval.ms",
                "100",
                "log.cleaner.backoff.ms",
                "100"));
    Map<String, String> configs =
        Map.of(
            "cleanup.policy",
            policy,
            "segment.bytes",
            "1048576",
            "retention.bytes",
            "1048576",
            "min.cleanable.dirty.ratio",
            "0");
    rig.createTopic(
        broker.bootstrapServers(), new NewTopic(PARTITION.topic(), 1, (short) 1).configs(configs));
    try (var client = new RawClient(broker.bootstrapServers())) {
      Machine.await("the first record")
          .until(() -> client.produce(write(VALUE), RawClient.PRODUCE_BY_NAME).errorCode() == 0);
      Path segment = onlySegment(data);

      // A connection's requests run in order, so the writes that doom the segment follow the fetch.
      client.send(RawClient.fetchRequest(0, 1 << 20, PARTITION), RawClient.FETCH_BY_NAME);
      for (int i = 0; i < 3; i++) {
        client.send(write("w".repeat(600_000)), RawClient.PRODUCE_BY_NAME);
      }
      Machine.await("the broker to let the segment go")
          .until(() -> !Files.exists(segment) && !isOpen(segment));

      var reply = client.receive(FetchResponseData.class).responses().getFirst().partitions();
      assertThat(RawClient.valuesOf(reply.getFirst()).equals(List.of(VALUE)))
          .as("the record is whole")
          .isTrue();
    }
  }

  private static ProduceRequestData write(String value) {
    var record = new SimpleRecord(System.currentTimeMillis(), new byte[1], value.getBytes(UTF_8));
    return RawClient.produceRequest(PARTITION, MemoryRecords.withRecords(Compression.NONE, record));
  }

  private static Path onlySegment(Path data) throws IOException {
    try (Stream<Path> files = Files.walk(data)) {
      return files
          .filter(file -> file.toString().matches(".*/doomed-.*\\.log"))
          .findAny()
          .orElseThrow();
    }
  }

  private static boolean isOpen(Path file) {
    for (File descriptor : new File("/proc/self/fd").listFiles()) {
      try {
        if (Files.readSymbolicLink(descriptor.toPath()).toString().startsWith(file.toString())) {
          return true;
        }
      } catch (IOException _) {
        // It was closed meanwhile.
      }
    }
    return false;
  }
}
