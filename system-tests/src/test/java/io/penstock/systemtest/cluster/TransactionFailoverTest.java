package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.systemtest.contract.RawClient;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.EOFException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TransactionFailoverTest {
  private static final TopicPartition PARTITION = new TopicPartition("orders", 0);

  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void aNewLeaderKnowsWhatIsOpenAndWhatWasAborted() {
    var cluster = new EmbeddedCluster(rig).voters(1, 2, 3).start(1, 2, 3);
    rig.createTopic(
        cluster.bootstrapServers(), new NewTopic(PARTITION.topic(), Map.of(0, List.of(1, 2, 3))));
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("isolation.level", "read_committed");
    PenstockClient client = rig.own(new PenstockClient(settings));
    PartitionWriter writer = client.openWriter(PARTITION, "billing");
    PartitionReader early = client.openReader(PARTITION, 0);
    writer.initTransactions();
    begin(writer, "aborted");
    writer.abortTransaction();
    begin(writer, "committed");
    writer.commitTransaction();
    begin(writer, "open");
    long open = writer.acknowledgedOffset();
    assertThat(read(early, open)).containsExactly("committed");

    cluster.stop(1);

    PartitionReader late = client.openReader(PARTITION, 0);
    assertThat(read(late, open)).containsExactly("committed");
    assertThat(client.openReader(PARTITION, PartitionReader.LATEST).position()).isEqualTo(open);
    writer.abortTransaction();
    begin(writer, "last");
    writer.commitTransaction();
    for (PartitionReader reader : List.of(early, late)) {
      assertThat(read(reader, writer.acknowledgedOffset() + 1)).containsExactly("last");
      assertThat(reader.transport()).contains(Transport.SHM);
    }
  }

  @Test
  void aBrokerWithoutItsLeaseHangsUpOnWhoeverSeeksACoordinator() {
    var cluster = new EmbeddedCluster(rig).voters(1, 2, 3).start(1, 2, 3);
    var seek =
        new FindCoordinatorRequestData().setKey("id").setKeyType(CoordinatorType.TRANSACTION.id());
    try (var client = new RawClient(cluster.address(1))) {
      Runnable ask = () -> client.call(seek, 2, FindCoordinatorResponseData.class);
      ask.run();

      cluster.stop(2);
      cluster.stop(3);

      Machine.await("the lease to end")
          .untilAsserted(
              () -> assertThatThrownBy(ask::run).hasRootCauseInstanceOf(EOFException.class));
    }
  }

  private static void begin(PartitionWriter writer, String value) {
    writer.beginTransaction();
    writer.append(value.getBytes(UTF_8));
    writer.sync();
  }

  private static List<String> read(PartitionReader reader, long toOffset) {
    List<String> values = new ArrayList<>();
    Machine.await("offset " + toOffset)
        .pollInSameThread()
        .until(
            () -> {
              reader.poll(
                  record -> values.add(new String(record.value(), UTF_8)),
                  10,
                  Duration.ofMillis(20));
              return reader.position() >= toOffset;
            });
    return values;
  }
}
