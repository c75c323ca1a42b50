package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.cluster.ShareChecker.Violation;
import io.penstock.systemtest.cluster.ShareHistory.Job;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** A steady trickle of jobs, and a share group of worker processes that can be struck. */
final class ShareLoad implements AutoCloseable {
  static final String GROUP = "workers";
  static final String TOPIC = "jobs";
  static final Duration LOCK = Machine.scaled(Duration.ofSeconds(3));

  /** The highest there is. No job comes near it, so none may be given up. */
  static final int DELIVERY_LIMIT = 25;

  /** One fewer than the workers, so that each has two and some workers have two leaders. */
  static final List<TopicPartition> PARTITIONS =
      IntStream.range(0, 3).mapToObj(index -> new TopicPartition(TOPIC, index)).toList();

  private static final Duration TRANSIT = Machine.scaled(Duration.ofSeconds(1));
  private static final Duration SEND_INTERVAL = Crew.interval(15);
  private static final int MOST_JOBS_AT_ONCE = 6;
  private static final int SHOWN_VIOLATIONS = 20;

  final ShareHistory history = new ShareHistory();

  private final Rig rig;
  private final Operator operator;
  private final String servers;
  private final Crew crew = new Crew();
  private final List<ShareWorkerProcess> workers = new ArrayList<>();
  private final Thread source;
  private int lives;
  private long longestPauseNs;
  private volatile boolean sending = true;

  /** Starts the clients, on a topic that exists. */
  ShareLoad(Rig rig, Operator operator, String servers, List<String> kinds) {
    this.rig = rig;
    this.operator = operator;
    this.servers = servers;
    kinds.forEach(kind -> workers.add(start(kind)));
    source = crew.start("source", this::send);
  }

  /** Segments are small, so that a job that comes again is often in an earlier one. */
  static NewTopic topic() {
    return new NewTopic(TOPIC, PARTITIONS.size(), (short) 3)
        .configs(Map.of("min.insync.replicas", "2", "segment.bytes", "16384"));
  }

  ShareWorkerProcess worker(int index) {
    return workers.get(Math.floorMod(index, workers.size()));
  }

  /** Kills a worker, and starts another of its kind. */
  void replace(ShareWorkerProcess worker) {
    worker.kill();
    workers.set(workers.indexOf(worker), start(worker.kind));
  }

  /**
   * Waits until every running worker and every partition has finished a job sent after this call.
   */
  void awaitProgress() {
    long sinceNs = System.nanoTime();
    int known = history.deliveries.size();
    Machine.await("progress")
        .failFast(this::assertNoFailure)
        .untilAsserted(
            () -> {
              assertThat(
                      workers.stream()
                          .filter(each -> !each.isFrozen() && !each.hasWorkedSince(sinceNs))
                          .map(each -> each.name))
                  .as("workers that are idle")
                  .isEmpty();
              assertThat(
                      history.deliveries.stream()
                          .skip(known)
                          .filter(each -> each.sentNs > sinceNs)
                          .map(each -> each.job.partition())
                          .distinct())
                  .as("partitions that are served")
                  .hasSameSizeAs(PARTITIONS);
            });
    longestPauseNs = Math.max(longestPauseNs, System.nanoTime() - sinceNs);
  }

  /** Lets the workers finish every job, and judges the history. */
  void check() {
    check(TRANSIT);
  }

  /** The same, where a job may take this long from a running broker to a worker that polls. */
  void check(Duration transit) {
    sending = false;
    Crew.join(List.of(source));
    Machine.await("the group to have no lag")
        .failFast(this::assertNoFailure)
        .pollInterval(Machine.scaled(Duration.ofMillis(100)))
        .untilAsserted(
            () -> assertThat(operator.shareLags(GROUP)).hasSameSizeAs(PARTITIONS).containsOnly(0L));
    workers.forEach(ShareWorkerProcess::kill);

    System.out.printf(
        "%d jobs, %d deliveries, %d answers that were not confirmed%n",
        history.stored.size(),
        history.deliveries.size(),
        history.deliveries.stream().filter(each -> each.confirmedNs == ShareHistory.NEVER).count());
    List<Violation> violations = ShareChecker.check(history, LOCK, transit);
    assertThat(violations.stream().limit(SHOWN_VIOLATIONS))
        .as(
            "violations %s, with faults at %s and freezes at %s",
            violations.stream()
                .collect(Collectors.groupingBy(Violation::rule, Collectors.counting())),
            history.brokerFaults,
            history.freezes)
        .isEmpty();
  }

  @Override
  public void close() {
    sending = false;
    source.interrupt();
  }

  /** The longest wait for progress since the last call. */
  long takeLongestPauseMs() {
    long pauseMs = TimeUnit.NANOSECONDS.toMillis(longestPauseNs);
    longestPauseNs = 0;
    return pauseMs;
  }

  private void assertNoFailure() {
    crew.assertNoFailure();
    workers.forEach(ShareWorkerProcess::assertAlive);
  }

  private ShareWorkerProcess start(String kind) {
    return new ShareWorkerProcess(rig, history, servers, kind, ++lives);
  }

  /** A job's value is the time at which it was sent. */
  @SuppressWarnings("FutureReturnValueIgnored") // The callback hears the same.
  private void send() {
    Random random = new Random(Saboteur.SEED);
    Map<String, Object> settings =
        Map.of("bootstrap.servers", servers, "delivery.timeout.ms", Integer.MAX_VALUE);
    try (Producer<byte[], byte[]> producer = ClientKind.PENSTOCK.producer(settings)) {
      while (sending) {
        int partition = random.nextInt(PARTITIONS.size());
        for (int left = random.nextInt(MOST_JOBS_AT_ONCE); left >= 0; left--) {
          long sentNs = System.nanoTime();
          producer.send(
              new ProducerRecord<>(TOPIC, partition, null, Long.toString(sentNs).getBytes(UTF_8)),
              (stored, failure) -> {
                if (failure == null) {
                  history.stored.put(new Job(partition, stored.offset()), sentNs);
                } else {
                  crew.fail("A job was refused", failure);
                }
              });
        }
        LockSupport.parkNanos(SEND_INTERVAL.toNanos());
      }
    }
  }
}
