package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.poll;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;

/** A topic is deleted or made anew under a consumer, long before its metadata is due again. */
interface ReplacedTopicContract {
  @ContractTest
  default void memberFollowsATopicThatComesBackWithMorePartitions(Fixture fixture) {
    TopicPartition old = fixture.partition();
    fixture.fill(old, 0, 3);
    Consumer<String, String> consumer = fixture.member("allow.auto.create.topics", false);
    consumer.subscribe(List.of(old.topic()));
    poll(consumer, 3);

    delete(fixture, old);
    pollUntil("the revocation", () -> consumer.assignment().isEmpty(), consumer);
    fixture.fill(fixture.topicNamed(old.topic(), 2).get(1), 10, 12);

    assertThat(pollValues(consumer, 2)).isEqualTo(numbers(10, 12));
  }

  @ContractTest
  default void patternLetsGoOfADeletedTopic(Fixture fixture) {
    String prefix = fixture.newName();
    TopicPartition kept = fixture.topicNamed(prefix + ".kept", 1).get(0);
    TopicPartition deleted = fixture.topicNamed(prefix + ".deleted", 1).get(0);
    fixture.fill(deleted, 0, 1);
    Consumer<String, String> consumer = fixture.member("allow.auto.create.topics", false);
    consumer.subscribe(Pattern.compile(prefix + "\\..*"));
    poll(consumer, 1);

    delete(fixture, deleted);

    pollUntil("the new subscription", () -> consumer.subscription().size() == 1, consumer);
    assertThat(consumer.subscription()).containsExactly(kept.topic());
  }

  private static void delete(Fixture fixture, TopicPartition partition) {
    get(fixture.admin().deleteTopics(List.of(partition.topic())).all());
    eventually()
        .until(() -> !get(fixture.admin().listTopics().names()).contains(partition.topic()));
  }
}
