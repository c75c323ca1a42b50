package io.penstock.bench.load;

import static io.penstock.bench.load.ScratchTopics.join;
import static java.util.Objects.requireNonNull;

import io.penstock.bench.load.Driver.Tuning;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.ShareGroupDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * One producer, and a share group whose workers acknowledge implicitly. A job counts once the
 * broker has confirmed its acknowledgement, and a run fails unless each job came once.
 */
final class WorkQueueLoad implements AutoCloseable {
  private static final int WORKERS = 4;
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);
  private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(120);
  private static final long CHECK_INTERVAL_NS = 20_000_000;
  private static final long MAX_PINGS = 1_000_000;

  /** When the confirmed jobs reached a number. */
  private record Mark(long jobs, long timeNs) {}

  private final Job job;
  private final String topic;
  private final String group;
  private final Admin admin;
  private final Producer<byte[], byte[]> producer;
  private final List<ShareConsumer<byte[], byte[]>> workers;
  private final Records records;
  private final AtomicLong confirmed = new AtomicLong();
  private final AtomicLong sumOfSequences = new AtomicLong();
  private final AtomicReference<@Nullable Mark> finish = new AtomicReference<>();
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
  private final Callback onStored = (sent, exception) -> noteFailure(exception);
  private volatile long finishAt = Long.MAX_VALUE;
  private volatile boolean working;
  private long sent;

  WorkQueueLoad(Job job, String topic, Tuning tuning) {
    this.job = job;
    this.topic = topic;
    group = topic;
    admin = Admin.create(new HashMap<String, Object>(job.settings()));
    startAtEarliest(OpType.SET);
    producer = KafkaClients.producer(job, tuning);
    records = job.shape().records(0);
    workers = Stream.generate(() -> KafkaClients.worker(job, group)).limit(WORKERS).toList();
    for (ShareConsumer<byte[], byte[]> worker : workers) {
      worker.setAcknowledgementCommitCallback(this::onConfirmed);
      worker.subscribe(List.of(topic));
    }
    send();
    producer.flush(); // The first goes alone, for the reason in Throughput.begin.
    work(
        () -> {},
        () -> {
          await("the first job", () -> confirmed.get() == sent);
          await("the group to settle", this::isSettled);
        });
  }

  /**
   * Millions of jobs a second from a backlog. A tenth more follows untimed, because Kafka's client
   * hears of its last acknowledgements only when a fetch has waited in vain.
   */
  double rate(long count) {
    long first = sent;
    for (long i = 0; i <= count + count / 10; i++) {
      send();
    }
    producer.flush();
    finish.set(null);
    finishAt = first + count;
    long startNs = System.nanoTime();
    work(() -> {}, () -> {});
    Mark mark = requireNonNull(finish.get());
    deleteFinishedJobs();
    return (mark.jobs() - first) * 1e3 / (double) (mark.timeNs() - startNs);
  }

  /** One job at a time. The sender sleeps meanwhile, and the worker reads the clock. */
  Histogram ping(long durationNs) {
    var histogram = new Histogram(3);
    BlockingQueue<Long> receiptsNs = new ArrayBlockingQueue<>(1);
    long endNs = System.nanoTime() + durationNs;
    work(
        () -> receiptsNs.add(System.nanoTime()),
        () -> {
          do {
            long sentNs = System.nanoTime();
            send();
            histogram.recordValue(next(receiptsNs) - sentNs);
          } while (System.nanoTime() - endNs < 0 && histogram.getTotalCount() < MAX_PINGS);
        });
    return histogram;
  }

  @Override
  public void close() {
    producer.close();
    workers.forEach(ShareConsumer::close);
    await("the workers to leave", () -> describe().members().isEmpty());
    join(admin.deleteShareGroups(List.of(group)).all());
    startAtEarliest(OpType.DELETE);
    admin.close();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback hears the same.
  private void send() {
    producer.send(new ProducerRecord<>(topic, records.next()), onStored);
    sent++;
  }

  /** Runs the workers during {@code meanwhile}, and then until every job is confirmed. */
  private void work(Runnable onReceipt, Runnable meanwhile) {
    working = true;
    List<CompletableFuture<Void>> threads =
        workers.stream().map(worker -> Load.onOwnThread(() -> poll(worker, onReceipt))).toList();
    meanwhile.run();
    await("every job to be confirmed", () -> confirmed.get() >= sent);
    working = false;
    threads.forEach(CompletableFuture::join);
    if (confirmed.get() != sent || sumOfSequences.get() != sent * (sent - 1) / 2) {
      throw new IllegalStateException("A job was lost, or came twice");
    }
  }

  private void poll(ShareConsumer<byte[], byte[]> worker, Runnable onReceipt) {
    int sizeBytes = job.shape().valueBytes();
    long sum = 0;
    while (working) {
      ConsumerRecords<byte[], byte[]> jobs = worker.poll(POLL_TIMEOUT);
      for (ConsumerRecord<byte[], byte[]> each : jobs) {
        sum += Records.sequenceOf(each.value(), sizeBytes);
      }
      if (!jobs.isEmpty()) {
        onReceipt.run();
      }
    }
    sumOfSequences.addAndGet(sum);
  }

  private void onConfirmed(
      Map<TopicIdPartition, Set<Long>> offsets, @Nullable Exception exception) {
    noteFailure(exception);
    for (Set<Long> ofPartition : offsets.values()) {
      long total = confirmed.addAndGet(ofPartition.size());
      if (total >= finishAt && total - ofPartition.size() < finishAt) {
        finish.set(new Mark(total, System.nanoTime()));
      }
    }
  }

  private void noteFailure(@Nullable Exception exception) {
    if (exception != null) {
      failure.set(exception);
    }
  }

  /** Whether every worker has heard of its last assignment. */
  private boolean isSettled() {
    ShareGroupDescription description = describe();
    return description.members().size() == WORKERS
        && description.members().stream()
            .allMatch(
                member ->
                    member.memberEpoch() == description.groupEpoch()
                        && !member.assignment().topicPartitions().isEmpty());
  }

  private ShareGroupDescription describe() {
    return requireNonNull(join(admin.describeShareGroups(List.of(group)).all()).get(group));
  }

  private void startAtEarliest(OpType change) {
    var setting = new AlterConfigOp(new ConfigEntry("share.auto.offset.reset", "earliest"), change);
    var resource = new ConfigResource(ConfigResource.Type.GROUP, group);
    join(admin.incrementalAlterConfigs(Map.of(resource, List.of(setting))).all());
  }

  /** Or a fast subject would fill the disk while it warms up. */
  private void deleteFinishedJobs() {
    Map<TopicPartition, RecordsToDelete> all = new HashMap<>();
    ScratchTopics.partitions(topic, job.shape().partitions())
        .forEach(partition -> all.put(partition, RecordsToDelete.beforeOffset(-1)));
    join(admin.deleteRecords(all).all());
  }

  private void await(String what, BooleanSupplier condition) {
    long deadlineNs = System.nanoTime() + PATIENCE_NS;
    while (failure.get() == null && !condition.getAsBoolean()) {
      if (System.nanoTime() - deadlineNs > 0) {
        throw new IllegalStateException("Gave up waiting for " + what);
      }
      LockSupport.parkNanos(CHECK_INTERVAL_NS);
    }
    if (failure.get() != null) {
      throw new IllegalStateException("A job or its acknowledgement was refused", failure.get());
    }
  }

  private static long next(BlockingQueue<Long> receiptsNs) {
    try {
      return requireNonNull(receiptsNs.poll(PATIENCE_NS, TimeUnit.NANOSECONDS), "A job never came");
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
