package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.poll;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;

/** Members come and go, and the partitions follow. */
interface RebalanceContract {
  /** Notes how many partitions each call of a listener was about. */
  final class Calls implements ConsumerRebalanceListener {
    final List<String> seen = new CopyOnWriteArrayList<>();

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      note("assigned", partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      note("revoked", partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      note("lost", partitions);
    }

    private void note(String call, Collection<TopicPartition> partitions) {
      if (!partitions.isEmpty()) {
        seen.add(call + " " + partitions.size());
      }
    }
  }

  @ContractTest
  default void eagerRebalanceRevokesEverything(Fixture fixture) {
    assertThat(callsAsAPeerComesAndGoes(fixture, RangeAssignor.class))
        .containsExactly(
            "assigned 4", "revoked 4", "assigned 2", "revoked 2", "assigned 4", "revoked 4");
  }

  @ContractTest
  default void cooperativeRebalanceRevokesOnlyWhatMoves(Fixture fixture) {
    assertThat(callsAsAPeerComesAndGoes(fixture, CooperativeStickyAssignor.class))
        .containsExactly("assigned 4", "revoked 2", "assigned 2", "revoked 4");
  }

  @ContractTest
  default void commitOnRevocationHandsOverToAStockConsumerWithNoRepeat(Fixture fixture) {
    List<TopicPartition> partitions = fixture.topic(2);
    List<String> topic = List.of(partitions.get(0).topic());
    Consumer<String, String> first = fixture.member();
    first.subscribe(
        topic,
        new ConsumerRebalanceListener() {
          @Override
          public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
            if (fixture.committed().isEmpty()) {
              first.commitSync();
            }
          }

          @Override
          public void onPartitionsAssigned(Collection<TopicPartition> assigned) {}
        });
    partitions.forEach(partition -> fixture.fill(partition, 0, 3));
    poll(first, 6);

    Consumer<String, String> stock = fixture.memberUsing(Clients.STOCK);
    stock.subscribe(topic);
    pollUntil(
        "a partition each",
        () -> first.assignment().size() == 1 && stock.assignment().size() == 1,
        first,
        stock);
    partitions.forEach(partition -> fixture.fill(partition, 3, 4));
    assertThat(pollValues(first, 1)).containsExactly("3");
    assertThat(pollValues(stock, 1)).containsExactly("3");
  }

  @ContractTest
  default void listenerMaySeek(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 5);
    Consumer<String, String> consumer = fixture.member();
    consumer.subscribe(
        List.of(partition.topic()),
        new ConsumerRebalanceListener() {
          @Override
          public void onPartitionsRevoked(Collection<TopicPartition> revoked) {}

          @Override
          public void onPartitionsAssigned(Collection<TopicPartition> assigned) {
            consumer.seek(partition, 3);
          }
        });
    assertThat(pollValues(consumer, 2)).isEqualTo(numbers(3, 5));
    assertThat(consumer.groupMetadata().generationId()).isPositive();
  }

  @ContractTest
  default void staticMemberRestartsWithoutARebalance(Fixture fixture) {
    List<String> topic = List.of(fixture.topic(2).get(0).topic());
    Consumer<String, String> staying = fixture.member("group.instance.id", "staying");
    Consumer<String, String> stopping = fixture.member("group.instance.id", "restarting");
    staying.subscribe(topic);
    stopping.subscribe(topic);
    pollUntil(
        "a partition each",
        () -> staying.assignment().size() == 1 && stopping.assignment().size() == 1,
        staying,
        stopping);
    int generation = staying.groupMetadata().generationId();
    Set<TopicPartition> owned = stopping.assignment();
    stopping.close();

    Consumer<String, String> restarted = fixture.member("group.instance.id", "restarting");
    restarted.subscribe(topic);
    pollUntil("its partition", () -> restarted.assignment().equals(owned), staying, restarted);
    assertThat(restarted.groupMetadata().generationId()).isEqualTo(generation);
  }

  @ContractTest
  default void secondUserOfAnInstanceIdFencesTheFirst(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 1);
    List<Consumer<String, String>> twins =
        List.of(
            fixture.member("group.instance.id", "twin"),
            fixture.member("group.instance.id", "twin"));
    for (Consumer<String, String> twin : twins) {
      twin.subscribe(List.of(partition.topic()));
      poll(twin, 1);
    }
    assertThatThrownBy(() -> poll(twins.get(0), 1)).isInstanceOf(FencedInstanceIdException.class);
  }

  @ContractTest
  default void removedMemberLosesItsPartitionsAndJoinsAgain(Fixture fixture) {
    Calls calls = new Calls();
    Consumer<String, String> consumer = fixture.member();
    consumer.subscribe(List.of(fixture.partition().topic()), calls);
    pollUntil("an assignment", () -> calls.seen.size() == 1, consumer);
    get(
        fixture
            .admin()
            .removeMembersFromConsumerGroup(
                fixture.group(), new RemoveMembersFromConsumerGroupOptions())
            .all());

    pollUntil("another assignment", () -> calls.seen.size() == 3, consumer);
    assertThat(calls.seen).containsExactly("assigned 1", "lost 1", "assigned 1");
  }

  @ContractTest
  default void patternFindsNewTopicsAndPartitions(Fixture fixture) {
    String prefix = fixture.newName();
    Consumer<String, String> consumer = fixture.member("metadata.max.age.ms", 200);
    consumer.subscribe(Pattern.compile(prefix + "\\..*"));
    fixture.fill(fixture.topicNamed(prefix + ".a", 1).get(0), 0, 1);
    assertThat(pollValues(consumer, 1)).containsExactly("0");
    assertThat(consumer.subscription()).containsExactly(prefix + ".a");

    get(fixture.admin().createPartitions(Map.of(prefix + ".a", NewPartitions.increaseTo(2))).all());
    pollUntil("the new partition", () -> consumer.assignment().size() == 2, consumer);
    consumer.unsubscribe();
    assertThat(consumer.assignment()).isEmpty();
    eventually().until(() -> fixture.describeGroup().members().isEmpty());
  }

  private static List<String> callsAsAPeerComesAndGoes(Fixture fixture, Class<?> assignor) {
    List<String> topic = List.of(fixture.topic(4).get(0).topic());
    Calls calls = new Calls();
    Consumer<String, String> first =
        fixture.member("partition.assignment.strategy", assignor.getName());
    first.subscribe(topic, calls);
    pollUntil("all partitions", () -> first.assignment().size() == 4, first);

    Consumer<String, String> peer =
        fixture.member("partition.assignment.strategy", assignor.getName());
    peer.subscribe(topic);
    pollUntil(
        "half each",
        () -> first.assignment().size() == 2 && peer.assignment().size() == 2,
        first,
        peer);
    assertThat(first.assignment()).doesNotContainAnyElementsOf(peer.assignment());

    peer.close();
    pollUntil("all partitions again", () -> first.assignment().size() == 4, first);
    first.close();
    return calls.seen;
  }
}
