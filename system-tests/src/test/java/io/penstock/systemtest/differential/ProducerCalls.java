package io.penstock.systemtest.differential;

import io.penstock.systemtest.differential.ProducerSubject.Topic;
import io.penstock.systemtest.differential.Script.Call;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * One seed's settings and calls for a producer. Batches leave only at a flush or a close, so every
 * producer makes the same ones, and a bad record takes the same neighbours with it.
 */
final class ProducerCalls {
  private static final int STEPS = 80;
  private static final int MAX_REQUEST_BYTES = 100_000;

  final Map<String, Object> settings = new HashMap<>();
  final List<Call<ProducerSubject>> calls = new ArrayList<>();

  private final SplittableRandom random;
  private int plainPartitions = Topic.PLAIN.partitions;

  ProducerCalls(long seed) {
    random = new SplittableRandom(seed);
    settings.put("key.serializer", StringSerializer.class);
    settings.put("value.serializer", StringSerializer.class);
    settings.put("linger.ms", 600_000);
    settings.put("batch.size", MAX_REQUEST_BYTES);
    settings.put("max.request.size", MAX_REQUEST_BYTES);
    settings.put("retry.backoff.ms", 5);
    settings.put("enable.metrics.push", false);
    settings.put("compression.type", oneOf("none", "none", "gzip", "snappy", "lz4", "zstd"));
    settings.put("acks", oneOf("all", "all", "1"));
    // Without idempotence, Kafka's producer may reorder what it has in flight together.
    settings.put("max.in.flight.requests.per.connection", isIdempotent() ? oneOf(1, 5) : 1);

    for (int i = 0; i < STEPS; i++) {
      step();
    }
    close();
    for (int i = 0; i < 5; i++) {
      oneOf((Runnable) this::send, this::flush, this::lookUp, this::misuse, this::close).run();
    }
    calls.add(new Call<>("read the topics", ProducerSubject::stored));
  }

  private boolean isIdempotent() {
    return settings.get("acks").equals("all");
  }

  private void step() {
    int draw = random.nextInt(100);
    if (draw < 72) {
      send();
    } else if (draw < 84) {
      flush();
    } else if (draw < 88) {
      lookUp();
    } else if (draw < 96) {
      misuse();
    } else if (draw < 98) {
      grow();
    } else {
      createAgain();
    }
  }

  private void send() {
    Topic topic =
        random.nextInt(10) == 0 ? Topic.SMALL : oneOf(Topic.PLAIN, Topic.STRICT, Topic.STAMPED);
    int count = topic == Topic.PLAIN ? plainPartitions : topic.partitions;
    String key = oneOf(null, "", "größe", text(3), text(6), text(9));
    // Without either, the partition is the producer's to draw.
    boolean named = (key == null && count > 1) || random.nextBoolean();
    send(topic, named ? Integer.valueOf(random.nextInt(count)) : null, key);
    if (topic == Topic.SMALL) {
      flush(); // Kafka's producer can split a batch that is too large without end.
    }
  }

  private void send(Topic topic, Integer partition, String key) {
    Long timestamp = oneOf(null, null, null, null, null, null, 0L, 1234L, Long.MAX_VALUE);
    String value = random.nextInt(10) == 0 ? null : text(oneOf(0, 3, 90, 600, 900, 3000));
    List<Header> headers = new ArrayList<>();
    while (random.nextInt(3) == 0) {
      headers.add(new RecordHeader(oneOf("", "a", "ü"), oneOf(null, new byte[0], new byte[3])));
    }
    boolean withCallback = random.nextBoolean();
    calls.add(
        new Call<>(
            "send(%s/%s, time %s, key %s, %s bytes, %d headers%s)"
                .formatted(
                    topic,
                    partition,
                    timestamp,
                    key,
                    value == null ? null : value.length(),
                    headers.size(),
                    withCallback ? ", callback" : ""),
            subject ->
                subject.send(
                    new ProducerRecord<>(
                        subject.name(topic), partition, timestamp, key, value, headers),
                    withCallback)));
  }

  private void flush() {
    addReported("flush()", Producer::flush);
  }

  private void close() {
    if (random.nextBoolean()) {
      addReported("close()", Producer::close);
    } else {
      flush(); // What lingers would race with the close.
      addReported("close(0)", producer -> producer.close(Duration.ZERO));
    }
  }

  private void lookUp() {
    Topic topic = oneOf(Topic.values());
    calls.add(
        new Call<>(
            "partitionsFor(%s)".formatted(topic),
            subject ->
                subject.producer.partitionsFor(subject.name(topic)).stream()
                    .map(PartitionInfo::partition)
                    .sorted()
                    .toList()));
  }

  private void misuse() {
    switch (random.nextInt(10)) {
      case 0 -> addSend("a number as a string", 7);
      case 1 -> addSend("over max.request.size", "x".repeat(MAX_REQUEST_BYTES));
      case 2 -> {
        String name = oneOf("no spaces", "", "..", "x".repeat(250));
        calls.add(
            new Call<>(
                "send(to '%s')".formatted(name),
                subject -> subject.send(new ProducerRecord<>(name, "value"), true)));
      }
      case 3 -> addReported("send(null)", producer -> producer.send(null).isDone());
      case 4 -> addReported("partitionsFor(null)", producer -> producer.partitionsFor(null));
      case 5 -> addReported("close(-1 s)", producer -> producer.close(Duration.ofSeconds(-1)));
      case 6 -> addReported("initTransactions()", Producer::initTransactions);
      case 7 -> addReported("commitTransaction()", Producer::commitTransaction);
      case 8 -> addReported("abortTransaction()", Producer::abortTransaction);
      default ->
          addReported("clientInstanceId(0)", producer -> producer.clientInstanceId(Duration.ZERO));
    }
  }

  private void grow() {
    int count = ++plainPartitions;
    addChange("grow PLAIN to " + count, subject -> subject.grow(Topic.PLAIN, count));
    // Naming the new partition makes every producer learn of it at the same call.
    send(Topic.PLAIN, count - 1, null);
  }

  private void createAgain() {
    Topic topic = oneOf(Topic.values());
    flush();
    addChange("delete and create " + topic, subject -> subject.createAgain(topic));
  }

  private void addSend(String what, Object value) {
    calls.add(
        new Call<>(
            "send(%s)".formatted(what),
            subject ->
                subject.send(new ProducerRecord<>(subject.name(Topic.PLAIN), "key", value), true)));
  }

  private void addReported(String text, Consumer<Producer<Object, Object>> call) {
    calls.add(
        new Call<>(
            text,
            subject -> {
              call.accept(subject.producer);
              return subject.report();
            }));
  }

  private void addChange(String text, Consumer<ProducerSubject> change) {
    calls.add(
        new Call<>(
            text,
            subject -> {
              change.accept(subject);
              return "done";
            }));
  }

  /** Text that codecs shrink by a quarter at most, so that none decides whether it fits. */
  private String text(int length) {
    byte[] bytes = new byte[length / 4 * 3 + length % 4];
    random.nextBytes(bytes);
    return Base64.getEncoder().withoutPadding().encodeToString(bytes).substring(0, length);
  }

  @SafeVarargs
  private <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
