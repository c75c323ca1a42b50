package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GroupOutageTest {
  private static final TopicPartition PARTITION = new TopicPartition("orders", 0);
  private static final Duration SESSION = Duration.ofSeconds(6);

  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void coordinatorThatRefusedHeartbeatsExpelsNobodyForTheSilence() throws Exception {
    Cluster cluster = rig.cluster(3).start();
    cluster.createTopic(PARTITION.topic(), 1, 3, Map.of());
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("group.id", "billing");
    settings.put("enable.auto.commit", false);
    settings.put("heartbeat.interval.ms", 100);
    settings.put("session.timeout.ms", (int) SESSION.toMillis());
    Consumer<byte[], byte[]> member = rig.own(ClientKind.STOCK.consumer(settings));
    member.subscribe(List.of(PARTITION.topic()));
    Machine.await("the assignment")
        .until(() -> member.poll(Duration.ZERO).isEmpty() && !member.assignment().isEmpty());
    ConsumerGroupMetadata before = member.groupMetadata();
    var group = cluster.admin().describeConsumerGroups(List.of("billing")).all().get();
    BrokerProcess coordinator = cluster.broker(group.get("billing").coordinator().id());
    var others = cluster.brokers().stream().filter(each -> !each.equals(coordinator)).toList();

    others.forEach(BrokerProcess::freeze);
    Machine.await("the lease to stay lost for longer than a session")
        .during(SESSION.plusSeconds(1))
        .until(() -> coordinator.log().contains("Out of touch with the metadata leader"));
    others.forEach(BrokerProcess::thaw);

    member.commitSync(Map.of(PARTITION, new OffsetAndMetadata(0)), Machine.patience());
    assertThat(member.groupMetadata()).isEqualTo(before);
    assertThat(coordinator.log()).doesNotContain("timed out of group");
  }
}
