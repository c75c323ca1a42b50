package io.penstock.systemtest.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * A consumer with topics and a group of its own. Partitions go by short names, such as {@code a-1}.
 * How far one poll gets depends on timing, so the calls that wait go on until nothing is left to
 * do.
 */
final class ConsumerSubject implements AutoCloseable {
  static final List<String> PARTITIONS = List.of("a-0", "a-1", "b-0");

  private static final AtomicInteger NEXT_NAME = new AtomicInteger();

  /** A broker, and the clients that prepare topics on it. */
  record Site(String servers, Admin admin, Producer<String, String> producer) {}

  private final String prefix = "s" + NEXT_NAME.incrementAndGet() + ".";
  private final Site site;
  private final Function<Map<String, Object>, Consumer<String, String>> constructor;
  private final Map<String, Object> settings;
  private final Map<TopicPartition, Long> ends = new HashMap<>();
  private final Listener listener = new Listener();

  /** What the listener has heard and the application has handled, since the last report. */
  private final List<String> events = new ArrayList<>();

  private final Set<String> handled = new TreeSet<>();

  Consumer<String, String> consumer;
  private boolean subscribed;
  private boolean rebalanceDue;
  private Set<String> joinedWith = Set.of();

  ConsumerSubject(
      Site site,
      Function<Map<String, Object>, Consumer<String, String>> constructor,
      Map<String, Object> common) {
    this.site = site;
    this.constructor = constructor;
    settings = new HashMap<>(common);
    settings.put("bootstrap.servers", site.servers());
    settings.computeIfPresent("group.id", (_, group) -> prefix + group);
    try {
      var a = new NewTopic(topic("a"), 2, (short) 1).configs(Map.of("retention.ms", "-1"));
      var b = new NewTopic(topic("b"), 1, (short) 1).configs(a.configs());
      site.admin().createTopics(List.of(a, b)).all().get();
      append("a-0", 3);
      append("a-1", 1);
      append("b-0", 5);
      site.admin()
          .deleteRecords(Map.of(partition("b-0"), RecordsToDelete.beforeOffset(2)))
          .all()
          .get();
    } catch (Exception e) {
      throw new AssertionError(e);
    }
    consumer = constructor.apply(settings);
  }

  String topic(String name) {
    return name.isBlank() ? name : prefix + name;
  }

  TopicPartition partition(String name) {
    String[] parts = name.split("-", 2);
    return new TopicPartition(topic(parts[0]), Integer.parseInt(parts[1]));
  }

  List<TopicPartition> partitions(List<String> names) {
    return names.stream().map(this::partition).toList();
  }

  /** Sorted, and without what differs between subjects. */
  String show(Collection<?> items) {
    return items.stream()
        .map(item -> item.toString().replace(prefix, ""))
        .sorted()
        .toList()
        .toString();
  }

  /** The record at offset n has the time 1000 n. */
  long append(String name, int count) throws Exception {
    TopicPartition to = partition(name);
    for (int i = 0; i < count; i++) {
      long offset = ends.merge(to, 1L, Long::sum) - 1;
      String key = offset % 2 == 0 ? null : "k" + offset;
      String value = offset % 3 == 0 ? null : "v" + offset;
      site.producer()
          .send(new ProducerRecord<>(to.topic(), to.partition(), 1000 * offset, key, value))
          .get();
    }
    return ends.get(to);
  }

  /**
   * Kafka's may rebalance twice for a change that metadata overtakes, so a change is seen through.
   */
  String subscribe(List<String> topics) {
    consumer.subscribe(topics.stream().map(this::topic).toList(), listener);
    if (topics.isEmpty()) {
      onLeft();
    }
    subscribed = !topics.isEmpty();
    return joinedWith.isEmpty() ? "done" : pollToTheEnd(null, null);
  }

  /** What a pattern matches is known only after a while, so this polls too. */
  String subscribeToPattern() {
    consumer.subscribe(Pattern.compile(Pattern.quote(prefix) + ".*"), listener);
    subscribed = true;
    return pollToTheEnd(null, null);
  }

  void assign(List<String> names) {
    consumer.assign(partitions(names));
    onLeft();
  }

  void unsubscribe() {
    consumer.unsubscribe();
    onLeft();
  }

  private void onLeft() {
    subscribed = false;
    joinedWith = Set.of();
  }

  void enforceRebalance() {
    consumer.enforceRebalance();
    rebalanceDue = true;
  }

  void restart() {
    consumer.close();
    consumer = constructor.apply(settings);
    onLeft();
  }

  /** Reads all there is. The listener's next call of the kind named, if any, throws the failure. */
  String pollToTheEnd(String failingCall, RuntimeException failure) {
    Map<String, List<String>> records = new TreeMap<>();
    listener.failingCall = failingCall;
    listener.failure = failure;
    long deadlineNs = System.nanoTime() + Machine.patience().toNanos();
    try {
      List<TopicPartition> held = holdStillIfRejoining();
      do {
        assertThat(deadlineNs - System.nanoTime()).as("time left after %s", events).isPositive();
        poll(records);
        if (!held.isEmpty() && hasJoined()) {
          consumer.resume(held.stream().filter(consumer.assignment()::contains).toList());
          held = List.of();
        }
      } while (!hasJoined() || !isAtTheEnd());
    } finally {
      listener.failingCall = null;
    }
    return records + " " + positions();
  }

  /**
   * A cooperative member reads on while it rejoins, and commits automatically: Kafka's as the
   * rebalance begins and Penstock's as it ends. Returns what this has paused to make those the
   * same.
   */
  private List<TopicPartition> holdStillIfRejoining() {
    if (hasJoined() || !settings.containsValue(CooperativeStickyAssignor.class.getName())) {
      return List.of();
    }
    positions();
    List<TopicPartition> held = new ArrayList<>(consumer.assignment());
    held.removeAll(consumer.paused());
    consumer.pause(held);
    return held;
  }

  private void poll(Map<String, List<String>> records) {
    try {
      for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(2))) {
        records
            .computeIfAbsent(
                record.topic().replace(prefix, "") + record.partition(), _ -> new ArrayList<>())
            .add(
                "%d@%d %s=%s"
                    .formatted(record.offset(), record.timestamp(), record.key(), record.value()));
      }
    } catch (KafkaException e) {
      handle(e);
    }
  }

  /** Does what lets an application go on. */
  private void handle(KafkaException e) {
    if (e instanceof NoOffsetForPartitionException stranded) {
      consumer.seekToBeginning(stranded.partitions());
      note(e, stranded.partitions());
    } else if (e instanceof OffsetOutOfRangeException outside) {
      consumer.seekToEnd(outside.partitions());
      note(e, outside.partitions());
    } else if (listener.failure != null
        && (listener.failure.equals(e) || listener.failure.equals(e.getCause()))) {
      events.add("throws " + e.getClass().getSimpleName());
    } else {
      throw e;
    }
  }

  private void note(KafkaException e, Set<TopicPartition> partitions) {
    partitions.forEach(partition -> handled.add(e.getClass().getSimpleName() + " " + partition));
  }

  private boolean hasJoined() {
    return !subscribed
        || (!rebalanceDue && !joinedWith.isEmpty() && joinedWith.equals(consumer.subscription()));
  }

  private boolean isAtTheEnd() {
    Set<TopicPartition> paused = consumer.paused();
    return consumer.assignment().stream()
        .allMatch(each -> paused.contains(each) || position(each) == ends.get(each));
  }

  /** One look-up starts others, so this waits for all of them. */
  String positions() {
    return show(consumer.assignment().stream().map(each -> each + "=" + position(each)).toList());
  }

  private long position(TopicPartition partition) {
    while (true) {
      try {
        return consumer.position(partition);
      } catch (KafkaException e) {
        handle(e);
      }
    }
  }

  /** What the callback is told. */
  String commitAsync(Map<TopicPartition, OffsetAndMetadata> offsets) {
    consumer.committed(
        Set.copyOf(ends.keySet())); // Kafka's would fail while it has no coordinator.
    var told = new CompletableFuture<String>();
    consumer.commitAsync(
        offsets,
        (done, failure) ->
            told.complete(failure == null ? show(done.entrySet()) : failure.getClass().getName()));
    consumer.commitSync(Map.of());
    return told.getNow("nothing");
  }

  /** The group's offsets as the broker has them. */
  String stored() throws Exception {
    return show(
        site.admin()
            .listConsumerGroupOffsets(groupId())
            .partitionsToOffsetAndMetadata()
            .get()
            .entrySet());
  }

  private String groupId() {
    return (String) settings.getOrDefault("group.id", prefix);
  }

  /** What has happened since this was last called. */
  String takeEvents() {
    String text = events.isEmpty() && handled.isEmpty() ? "" : " after " + events + show(handled);
    events.clear();
    handled.clear();
    return text;
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
    site.admin().deleteTopics(List.of(topic("a"), topic("b")));
  }

  private final class Listener implements ConsumerRebalanceListener {
    String failingCall;
    RuntimeException failure;

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      hear("assigned", partitions);
      rebalanceDue = false;
      joinedWith = consumer.subscription();
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      hear("revoked", partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      hear("lost", partitions);
    }

    private void hear(String call, Collection<TopicPartition> partitions) {
      events.add(call + show(partitions) + " of " + show(consumer.assignment()));
      if (call.equals(failingCall)) {
        failingCall = null;
        throw failure;
      }
    }
  }
}
