package io.penstock.systemtest.differential;

import io.penstock.systemtest.differential.Script.Action;
import io.penstock.systemtest.differential.Script.Call;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.StringDeserializer;

/** One seed's settings and calls for a consumer, sound and mistaken alike. */
final class ConsumerCalls {
  private static final int COUNT = 80;

  final Map<String, Object> settings = new HashMap<>();
  final List<Call<ConsumerSubject>> calls = new ArrayList<>();

  private final SplittableRandom random;

  ConsumerCalls(long seed) {
    random = new SplittableRandom(seed);
    chooseSettings();
    add("settings " + settings, _ -> "");
    chooseSource();
    while (calls.size() < COUNT) {
      chooseCall();
    }
    run("close", subject -> subject.consumer.close());
    add("stored offsets", ConsumerSubject::stored);
    chooseQuestion();
  }

  private void chooseSettings() {
    settings.put("key.deserializer", StringDeserializer.class);
    settings.put("value.deserializer", StringDeserializer.class);
    settings.put("allow.auto.create.topics", false);
    settings.put("enable.metrics.push", false);
    settings.put("fetch.max.wait.ms", 2);
    settings.put("retry.backoff.ms", 5);
    settings.put("auto.offset.reset", oneOf("earliest", "latest", "none"));
    settings.put("max.poll.records", oneOf(1, 2, 500));
    if (random.nextInt(6) > 0) {
      settings.put("group.id", "group");
      settings.put("enable.auto.commit", random.nextBoolean());
      settings.put("auto.commit.interval.ms", 3_600_000);
      settings.put(
          "partition.assignment.strategy",
          oneOf(RangeAssignor.class.getName(), CooperativeStickyAssignor.class.getName()));
      if (random.nextInt(4) == 0) {
        settings.put("group.instance.id", "instance");
      }
    }
  }

  private void chooseCall() {
    switch (random.nextInt(12)) {
      case 0 -> chooseSource();
      case 1, 2, 3 -> choosePoll();
      case 4, 5 -> chooseMove();
      case 6, 7 -> chooseCommit();
      case 8, 9 -> chooseQuestion();
      case 10 -> chooseLookUp();
      default -> {
        String partition = partition();
        int count = random.nextInt(1, 4);
        add(
            "append %d to %s".formatted(count, partition),
            subject -> subject.append(partition, count));
      }
    }
  }

  private void chooseSource() {
    switch (random.nextInt(8)) {
      case 0, 1, 2 -> {
        List<String> topics =
            oneOf(
                List.of("a"),
                List.of("b"),
                List.of("a", "b"),
                List.of("a", " "),
                List.<String>of());
        add("subscribe " + topics, subject -> subject.subscribe(topics));
      }
      case 3, 4 -> {
        List<String> partitions = partitions();
        run("assign " + partitions, subject -> subject.assign(partitions));
      }
      case 5 -> add("subscribe to a pattern, and poll", ConsumerSubject::subscribeToPattern);
      case 6 -> {
        run("unsubscribe", ConsumerSubject::unsubscribe);
        chooseSource();
      }
      default -> {
        run("restart", ConsumerSubject::restart);
        chooseSource();
      }
    }
  }

  private void choosePoll() {
    switch (random.nextInt(8)) {
      case 0 -> run("enforceRebalance", ConsumerSubject::enforceRebalance);
      case 1 ->
          pollWithFailure(
              "assigned",
              oneOf(IllegalStateException::new, KafkaException::new, WakeupException::new));
      case 2 -> pollWithFailure("revoked", oneOf(IllegalStateException::new, KafkaException::new));
      case 3 ->
          run(
              "wakeup, and listTopics",
              subject -> {
                subject.consumer.wakeup();
                subject.consumer.listTopics();
              });
      default -> add("poll", subject -> subject.pollToTheEnd(null, null));
    }
  }

  private void pollWithFailure(String call, Supplier<RuntimeException> failure) {
    if (random.nextBoolean()) {
      run("enforceRebalance", ConsumerSubject::enforceRebalance);
    }
    add(
        "poll, with %s on %s".formatted(failure.get(), call),
        subject -> subject.pollToTheEnd(call, failure.get()));
  }

  private void chooseMove() {
    String one = partition();
    List<String> some = partitions();
    long offset = oneOf(-1, 0, 1, 2, 3, 1000);
    switch (random.nextInt(7)) {
      case 0, 1 ->
          run(
              "seek %s to %d".formatted(one, offset),
              subject -> subject.consumer.seek(subject.partition(one), offset));
      case 2 ->
          add(
              "seek %s to %d of epoch 0, and positions".formatted(one, offset),
              subject -> {
                // Kafka's checks the epoch at once only if it knows the leader.
                subject.consumer.endOffsets(subject.consumer.assignment());
                subject.consumer.seek(
                    subject.partition(one), new OffsetAndMetadata(offset, Optional.of(0), ""));
                return subject.positions();
              });
      case 3 ->
          run(
              "seekToBeginning " + some,
              subject -> subject.consumer.seekToBeginning(subject.partitions(some)));
      case 4 ->
          run("seekToEnd " + some, subject -> subject.consumer.seekToEnd(subject.partitions(some)));
      case 5 -> run("pause " + some, subject -> subject.consumer.pause(subject.partitions(some)));
      default ->
          run("resume " + some, subject -> subject.consumer.resume(subject.partitions(some)));
    }
  }

  private void chooseCommit() {
    String partition = partition();
    String metadata = oneOf("", "", "note", "x".repeat(5000));
    var offset = new OffsetAndMetadata(oneOf(0, 1, 3, 1000), metadata);
    String what = "%s at %d with %d bytes".formatted(partition, offset.offset(), metadata.length());
    switch (random.nextInt(3)) {
      case 0 -> run("commitSync", subject -> subject.consumer.commitSync());
      case 1 ->
          run(
              "commitSync " + what,
              subject -> subject.consumer.commitSync(Map.of(subject.partition(partition), offset)));
      default ->
          add(
              "commitAsync " + what,
              subject -> subject.commitAsync(Map.of(subject.partition(partition), offset)));
    }
  }

  private void chooseQuestion() {
    String one = partition();
    List<String> some = partitions();
    switch (random.nextInt(7)) {
      case 0 -> add("assignment", subject -> subject.show(subject.consumer.assignment()));
      case 1 -> add("subscription", subject -> subject.show(subject.consumer.subscription()));
      case 2 -> add("paused", subject -> subject.show(subject.consumer.paused()));
      case 3 ->
          add(
              "positions, then that of " + one,
              subject -> subject.positions() + subject.consumer.position(subject.partition(one)));
      case 4 ->
          add(
              "groupMetadata",
              subject -> {
                ConsumerGroupMetadata member = subject.consumer.groupMetadata();
                return List.of(
                    member.generationId() > 0,
                    member.memberId().isEmpty(),
                    member.groupInstanceId());
              });
      default ->
          add(
              "committed " + some,
              subject ->
                  subject.show(
                      subject.consumer.committed(Set.copyOf(subject.partitions(some))).entrySet()));
    }
  }

  private void chooseLookUp() {
    List<String> some = partitions();
    String one = partition();
    String topic = oneOf("a", "b", "missing", "not valid");
    long timeMs = oneOf(-1, 0, 1500, 1_000_000);
    Duration timeout =
        oneOf(Duration.ZERO, Duration.ofMillis(-1), Duration.ofMinutes(1), Duration.ofMinutes(1));
    switch (random.nextInt(4)) {
      case 0 ->
          add(
              "beginningOffsets %s in %s".formatted(some, timeout),
              subject ->
                  subject.show(
                      subject
                          .consumer
                          .beginningOffsets(subject.partitions(some), timeout)
                          .entrySet()));
      case 1 ->
          add(
              "endOffsets %s in %s".formatted(some, timeout),
              subject ->
                  subject.show(
                      subject.consumer.endOffsets(subject.partitions(some), timeout).entrySet()));
      case 2 ->
          add(
              "offsetsForTimes %s at %d in %s".formatted(one, timeMs, timeout),
              subject ->
                  subject.show(
                      subject
                          .consumer
                          .offsetsForTimes(Map.of(subject.partition(one), timeMs), timeout)
                          .entrySet()));
      default ->
          add(
              "partitionsFor " + topic,
              subject -> subject.consumer.partitionsFor(subject.topic(topic)).size());
    }
  }

  private void add(String text, Action<ConsumerSubject> action) {
    calls.add(new Call<>(text, subject -> action.apply(subject) + subject.takeEvents()));
  }

  private void run(String text, Consumer<ConsumerSubject> action) {
    add(
        text,
        subject -> {
          action.accept(subject);
          return "done";
        });
  }

  private String partition() {
    return ConsumerSubject.PARTITIONS.get(random.nextInt(ConsumerSubject.PARTITIONS.size()));
  }

  private List<String> partitions() {
    return ConsumerSubject.PARTITIONS.stream().filter(_ -> random.nextBoolean()).toList();
  }

  @SafeVarargs
  private <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
