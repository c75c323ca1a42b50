package io.penstock.systemtest.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code penstock groups}, with a live group of each newer kind. */
class GroupsCommandTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void consumerAndStreamsGroupsAreListedDescribedAndGuarded() {
    BrokerProcess broker =
        rig.broker()
            .set("group.consumer.max.session.timeout.ms", 600_000)
            .set("group.consumer.session.timeout.ms", 600_000)
            .set("group.streams.max.session.timeout.ms", 600_000)
            .set("group.streams.session.timeout.ms", 600_000)
            .start();
    Fixture consumers = fixture(broker, "consumers");
    Fixture streams = fixture(broker, "streams");
    TopicPartition input = consumers.partition();
    assertThat(consumers.committed()).isEmpty();
    new RawConsumer(consumers, input).awaitAssigned(1);
    RawClient raw = streams.raw();
    var join = ConsumerProtocolWireContract.joinStreams(streams, input.topic(), streams.newName());
    Fixture.eventually()
        .until(
            () -> raw.call(join, 0, StreamsGroupHeartbeatResponseData.class).activeTasks(),
            tasks -> tasks != null && !tasks.isEmpty());

    assertThat(broker.cli("groups", "list").run().stdout())
        .containsPattern(consumers.group() + " +Stable +consumer +-\n")
        .containsPattern(streams.group() + " +Stable +streams +-\n");
    Map.of(consumers.group(), "consumer", streams.group(), "streams")
        .forEach(
            (group, type) ->
                assertThat(broker.cli("groups", "describe", group).run().stdout())
                    .contains("Stable, 1 member, lag 0, " + type + " protocol")
                    .containsPattern(input.topic() + " +0 .* raw "));
    broker
        .cli(
            "groups",
            "reset-offsets",
            streams.group(),
            "--topic",
            input.topic(),
            "--to-earliest",
            "--execute")
        .start()
        .awaitStderr("is running");
  }

  private static Fixture fixture(BrokerProcess broker, String name) {
    return rig.own(new Fixture(name, broker.bootstrapServers(), broker.admin(), Clients.STOCK));
  }
}
