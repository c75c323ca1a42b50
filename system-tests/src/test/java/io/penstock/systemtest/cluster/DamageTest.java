package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.record.Batch;
import io.penstock.rdma.RdmaTest;
import io.penstock.storage.folder.FolderInspector;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Bits flip in a live leader, which is the only replica in sync. The only other copy of those
 * batches is out of sync and damaged elsewhere, and the records after them are the leader's alone.
 */
class DamageTest {
  private static final String TOPIC = "flipped";
  private static final int RECORDS = 9;

  // Places in a batch.
  private static final int LENGTH = 9;
  private static final int EPOCH = 12;
  private static final int VALUE = Batch.HEADER_BYTES + 7;

  @RegisterExtension static final Rig rig = new Rig();

  private EmbeddedCluster cluster;
  private Operator operator;

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "shm"})
  void replicasRepairEachOther(String transport) throws Exception {
    flipAndRepair(transport);
  }

  @RdmaTest
  @Tag("long") // Three brokers on an emulated processor take minutes.
  @Test
  void replicasRepairEachOtherOverRdma() throws Exception {
    flipAndRepair("rdma");
  }

  private void flipAndRepair(String transport) throws Exception {
    cluster =
        new EmbeddedCluster(rig)
            .set("transports", transport.equals("tcp") ? "tcp" : transport + ",tcp")
            .set("agent.spin.us", 0)
            .set("onesided.heartbeat.timeout.ms", 120_000)
            .set("log.segment.bytes", 1 << 20)
            .set("log.scrub.interval.ms", 0) // A follower must be what finds the leader's damage.
            .voters(1);
    // A lone voter listens for a whole session before it founds a cluster.
    cluster.start(1).stop(1);
    cluster.set("broker.session.timeout.ms", 60_000).start(1, 2, 3);
    operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(
        new NewTopic(TOPIC, Map.of(0, List.of(1, 2, 3)))
            .configs(Map.of("min.insync.replicas", "1")));
    cluster.stop(3);
    produce(0, 6);
    cluster.stop(2);
    produce(6, RECORDS);
    awaitInSync(1);
    flip(1, 1, VALUE);
    flip(1, 3, LENGTH);
    flip(1, 5, EPOCH);
    flip(2, 2, VALUE);

    cluster.start(2, 3);

    awaitInSync(1, 2, 3);
    assertThat(operator.partitions(TOPIC).getFirst().leader().id()).isEqualTo(1);
    assertThat(cluster.metrics(3))
        .containsPattern("followed_partitions\\S*\"" + transport + "\"\\S* 1");
    // The voter last, since the others hand over through it.
    cluster.stop(3);
    cluster.stop(2);
    cluster.close();
    for (int id = 1; id <= 3; id++) {
      assertThat(valuesOn(id))
          .isEqualTo(IntStream.range(0, RECORDS).mapToObj(i -> "v" + i).toList());
    }
  }

  private void produce(int from, int to) throws Exception {
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(cluster.clientSettings(), text, text)) {
      for (int i = from; i < to; i++) {
        producer.send(new ProducerRecord<>(TOPIC, "v" + i)).get();
      }
    }
  }

  /** Every batch has one record, and so the same size as the first. */
  private void flip(int id, int offset, int field) throws IOException {
    Path segment;
    try (Stream<Path> files = Files.walk(cluster.folder(id))) {
      segment =
          files
              .filter(f -> f.toString().matches(".*/" + TOPIC + "-0.*\\.log"))
              .findAny()
              .orElseThrow();
    }
    try (RandomAccessFile file = new RandomAccessFile(segment.toFile(), "rw")) {
      byte[] prefix = new byte[Batch.PREFIX_BYTES];
      file.readFully(prefix);
      long position = (long) offset * Batch.sizeBytes(ByteBuffer.wrap(prefix), 0) + field;
      file.seek(position);
      int value = file.read();
      file.seek(position);
      file.write(value ^ 1);
    }
  }

  private List<String> valuesOn(int id) {
    List<String> values = new ArrayList<>();
    try (FolderInspector folder = FolderInspector.open(cluster.folder(id))) {
      var report =
          folder.walk(
              folder.partitions().getFirst(),
              (_, _, batch) -> {
                assertThat(Batch.leaderEpoch(batch, 0)).isZero();
                values.add(ISO_8859_1.decode(batch.slice(VALUE - 1, 2)).toString());
              });
      assertThat(report.damage()).isEmpty();
    }
    return values;
  }

  private void awaitInSync(Integer... ids) {
    Machine.await("the in-sync set " + List.of(ids))
        .untilAsserted(
            () ->
                assertThat(operator.partitions(TOPIC).getFirst().isr())
                    .map(Node::id)
                    .containsExactlyInAnyOrder(ids));
  }
}
