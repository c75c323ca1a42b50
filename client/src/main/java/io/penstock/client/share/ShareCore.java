package io.penstock.client.share;

import io.penstock.client.consumer.ConsumerPlugins;
import io.penstock.client.consumer.Deadline;
import io.penstock.client.consumer.Waiter;
import io.penstock.client.link.Fallback;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.client.runtime.PublicTypes;
import io.penstock.link.ShareLink.Worker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.AcknowledgementCommitCallback;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts a share consumer's parts together, and runs the loops that need several of them. */
public final class ShareCore<K, V> {
  private static final Logger LOG = LoggerFactory.getLogger(ShareCore.class);

  /** What to close, last made first. */
  private final Deque<Runnable> resources = new ArrayDeque<>();

  private final Hand<K, V> hand = new Hand<>(this::onDone);
  private final Queue<Answer> unreported = new ArrayDeque<>();
  private final boolean explicit;
  private final int maxRecords;
  private final ConsumerPlugins<K, V> plugins;
  private final ClientRuntime runtime;
  private final ShareEngine engine;
  private final Waiter waiter;
  private final Heartbeats heartbeats;
  private final WorkerMetrics metrics;
  private final DeliveryReader<K, V> reader;
  private @Nullable AcknowledgementCommitCallback callback;
  private boolean inCallback;
  private int lockTimeoutMs;

  public ShareCore(
      WorkerSettings settings, @Nullable Deserializer<K> keys, @Nullable Deserializer<V> values) {
    ConsumerConfig config = settings.common();
    explicit = settings.explicit();
    maxRecords = settings.maxRecords();
    try {
      String group = config.getString("group.id");
      if (group == null || group.isEmpty()) {
        throw new InvalidGroupIdException("A share consumer needs a group.id");
      }
      var worker = new Worker(group, Uuid.randomUuid().toString(), settings.strictLimit());
      plugins = new ConsumerPlugins<>(config, keys, values);
      resources.push(plugins::close);
      // Following a topic must not bring it back after a deletion, so only subscribing creates one.
      runtime =
          new ClientRuntime(
              config.originals(
                  Map.of(
                      "client.id",
                      config.getString("client.id"),
                      "allow.auto.create.topics",
                      false)));
      resources.push(runtime::close);
      engine =
          new ShareEngine(
              runtime.settings(), runtime.metadata(), runtime.links(), worker, maxRecords);
      waiter = new Waiter(engine::wakeup);
      heartbeats = new Heartbeats(config, runtime, waiter, worker);
      metrics = new WorkerMetrics(config, runtime, engine, heartbeats);
      resources.push(metrics::close);
      reader = new DeliveryReader<>(plugins.decoder(), settings.strictLimit());
    } catch (RuntimeException e) {
      resources.forEach(Runnable::run);
      throw new KafkaException("Failed to construct Kafka share consumer: " + e.getMessage(), e);
    }
  }

  public Set<String> subscription() {
    return engine.topics();
  }

  public void subscribe(Collection<String> topics) {
    if (topics == null || topics.stream().anyMatch(topic -> topic == null || topic.isBlank())) {
      throw new IllegalArgumentException("The topics to subscribe to cannot be null or blank");
    }
    engine.subscribe(Set.copyOf(topics));
    heartbeats.subscribe(engine.topics());
    if (topics.isEmpty()) {
      Deadline deadline = Deadline.after(apiTimeout());
      waiter.ignoringWakeups(() -> waiter.await(heartbeats::hasLeft, deadline));
    }
  }

  public ConsumerRecords<K, V> poll(Deadline deadline) {
    report();
    if (!explicit) {
      hand.acceptAll();
    } else if (!hand.isAnswered()) {
      throw new IllegalStateException(
          "All records must be acknowledged in explicit acknowledgement mode.");
    }
    if (engine.topics().isEmpty()) {
      throw new IllegalStateException("Consumer is not subscribed to any topics.");
    }
    metrics.polls.onStart(deadline.startNs());
    for (long nowNs = deadline.startNs(); ; ) {
      // Whatever may throw comes before records are taken in hand, where they count as returned.
      waiter.check();
      long sleepNs = heartbeats.onPoll(nowNs);
      plugins.onMetadata(runtime.metadata().view());
      engine.service(heartbeats.assignment(), nowNs);
      report();
      ConsumerRecords<K, V> records;
      try {
        records = exchange();
      } finally {
        engine.flush();
      }
      if (records != null) {
        return records;
      }
      long lookedNs = System.nanoTime();
      long leftNs = deadline.leftNs(lookedNs);
      if (leftNs == 0) {
        metrics.polls.onIdleUntil(lookedNs);
        return ConsumerRecords.empty();
      }
      engine.await(Math.min(sleepNs, leftNs));
      nowNs = System.nanoTime();
      metrics.polls.onWait(lookedNs, nowNs);
    }
  }

  /** Answers for the last records, and takes the next, or else asks for some. */
  private @Nullable ConsumerRecords<K, V> exchange() {
    send(null);
    if (hand.takeRenewed()) {
      return hand.show(this::noteLockTimeout);
    }
    int count = gather();
    if (count > 0) {
      metrics.onRecords(count, reader.takeBytes(), engine.nowNs());
      return hand.show(this::noteLockTimeout);
    }
    send(null); // There may have been gaps.
    if (reader.session() == null) {
      engine.ask();
    }
    engine.check();
    return null;
  }

  /** Takes what was dealt in hand, up to a poll's worth. A fault waits until it is the first. */
  private int gather() {
    int count = 0;
    while (count < maxRecords) {
      WorkSession session = reader.session();
      if (session == null) {
        session = engine.nextDealt();
        if (session == null) {
          break;
        }
        reader.open(session);
      }
      try {
        reader.read(maxRecords - count);
      } catch (KafkaException e) {
        engine.fail(session, e);
      } catch (Throwable e) { // A deserializer's error, which the next poll meets again.
        count += takeLot();
        if (count == 0) {
          throw e;
        }
        break;
      }
      count += takeLot();
      if (count == 0 && reader.hasFault()) {
        KafkaException fault = reader.takeFault();
        takeLot();
        throw fault;
      } else if (reader.hasFault() || reader.isWaiting()) {
        break;
      }
    }
    return count;
  }

  private int takeLot() {
    Lot<K, V> lot = reader.takeLot();
    if (lot == null) {
      return 0;
    }
    hand.add(lot);
    return lot.records().size();
  }

  private void noteLockTimeout(WorkSession session) {
    lockTimeoutMs = session.link().lockTimeoutMs();
  }

  public Optional<Integer> lockTimeoutMs() {
    return lockTimeoutMs > 0 ? Optional.of(lockTimeoutMs) : Optional.empty();
  }

  public void acknowledge(ConsumerRecord<K, V> record, AcknowledgeType type) {
    checkExplicit();
    hand.answer(record, type.id);
  }

  public void acknowledge(String topic, int partition, long offset, AcknowledgeType type) {
    checkExplicit();
    hand.answerUnread(topic, partition, offset, type.id);
  }

  private void checkExplicit() {
    if (!explicit) {
      throw new IllegalStateException("Implicit acknowledgement of delivery is being used.");
    }
  }

  public void commitAsync() {
    commit(Deadline.after(apiTimeout()));
  }

  public Map<TopicIdPartition, Optional<KafkaException>> commitSync(Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    List<Answer> answers = commit(deadline);
    for (int done = 0; done < answers.size(); ) {
      waiter.check();
      engine.service(heartbeats.assignment(), System.nanoTime());
      engine.flush();
      while (done < answers.size() && answers.get(done).isDone()) {
        done++;
      }
      if (done < answers.size()) {
        if (deadline.leftNs() == 0) {
          throw deadline.expiredBefore("the acknowledgements were confirmed");
        }
        engine.await(deadline.leftNs());
      }
    }
    report();
    Map<TopicIdPartition, Optional<KafkaException>> outcomes = new HashMap<>();
    for (Answer answer : answers) {
      outcomes.merge(
          answer.acknowledgement().partition(),
          Optional.ofNullable(answer.failure()),
          (first, second) -> first.or(() -> second));
    }
    return outcomes;
  }

  private List<Answer> commit(Deadline retries) {
    engine.service(heartbeats.assignment(), System.nanoTime());
    report();
    if (!explicit) {
      hand.acceptAll();
    }
    List<Answer> answers = send(retries);
    engine.flush();
    return answers;
  }

  private List<Answer> send(@Nullable Deadline retries) {
    List<Answer> answers = hand.send(retries);
    answers.forEach(answer -> metrics.onSent(answer, engine.nowNs()));
    return answers;
  }

  private void onDone(Answer answer) {
    if (answer.failure() != null) {
      metrics.onFailed(answer);
    }
    if (callback != null) {
      unreported.add(answer);
    }
  }

  public void setCallback(@Nullable AcknowledgementCommitCallback newCallback) {
    callback = newCallback;
    if (newCallback == null) {
      unreported.clear();
    }
  }

  public boolean isInCallback() {
    return inCallback;
  }

  private void report() {
    while (callback != null && !unreported.isEmpty()) {
      Answer answer = unreported.remove();
      inCallback = true;
      try {
        callback.onComplete(
            Map.of(answer.acknowledgement().partition(), answer.offsets()), answer.failure());
      } catch (Exception e) {
        LOG.error("The acknowledgement commit callback failed", e);
      } finally {
        inCallback = false;
      }
    }
  }

  public Duration apiTimeout() {
    return Duration.ofMillis(runtime.settings().apiTimeoutMs());
  }

  public Map<MetricName, ? extends Metric> metrics() {
    return metrics.all();
  }

  public Map<Fallback, Long> fallbacks() {
    return PublicTypes.fallbacks(runtime.links());
  }

  /** Safe from any thread. */
  public void wakeup() {
    waiter.wakeup();
  }

  /** Sends the answers given so far. The brokers release all other records. */
  public void close(Duration timeout) {
    Duration longest = Duration.ofMillis(runtime.settings().requestTimeoutMs());
    Deadline deadline = Deadline.after(timeout.compareTo(longest) < 0 ? timeout : longest);
    try {
      heartbeats.subscribe(Set.of());
      send(deadline);
      while (!(engine.finish() && heartbeats.hasLeft()) && deadline.leftNs() > 0) {
        engine.await(deadline.leftNs());
      }
    } finally {
      try {
        engine.close();
        report();
      } finally {
        resources.forEach(Runnable::run);
      }
    }
  }
}
