package io.penstock.systemtest.streams;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.RdmaTest;
import io.penstock.streams.PenstockClientSupplier;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.util.Map;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Materialized.StoreType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One case, since the whole contract would take too long on an emulated processor. */
@RdmaTest
@Tag("long")
class StreamsOnRdmaTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void countsExactlyOnceAndRestoresItsState() {
    BrokerProcess broker = rig.broker();
    StreamsOnShmTest.BROKER_SETTINGS.forEach(broker::set);
    Map<String, Object> settings =
        Map.of(
            "default.client.supplier",
            PenstockClientSupplier.class,
            "penstock.transport",
            "rdma",
            "processing.guarantee",
            "exactly_once_v2",
            "transaction.timeout.ms",
            120_000);
    String servers = broker.start().bootstrapServers();

    try (var app = new Application(servers, settings, rig.newFolder("state"))) {
      app.set("commit.interval.ms", 1000);
      app.set("heartbeat.interval.ms", 3000);
      for (int instances = 0; instances < 2; instances++) {
        var builder = new StreamsBuilder();
        builder.<String, String>stream(app.input)
            .groupBy((key, word) -> word)
            .count(Materialized.as(StoreType.IN_MEMORY))
            .toStream()
            .mapValues(count -> count.toString())
            .to(app.output);
        app.feed(5);
        KafkaStreams instance = app.start(builder);
        app.awaitNumbering();
        assertThat(instance.metrics().values())
            .filteredOn(metric -> metric.metricName().name().equals("penstock-transport"))
            .extracting(metric -> metric.metricValue().toString())
            .contains("rdma");
        instance.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
      }
    }
  }
}
