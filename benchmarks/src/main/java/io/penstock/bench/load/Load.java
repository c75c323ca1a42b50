package io.penstock.bench.load;

import com.google.gson.Gson;
import io.penstock.bench.load.Driver.Tuning;
import io.penstock.bench.report.Metric;
import io.penstock.bench.report.Samples;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.HdrHistogram.Histogram;

/** The load process: a {@link Job} on standard input, its {@link Samples} on standard output. */
public final class Load {
  private static final Duration WARM_UP = Duration.ofSeconds(10);

  /** Few records pass one at a time, so it takes this long to have both sides compiled. */
  private static final Duration LATENCY_WARM_UP = Duration.ofSeconds(25);

  /** Streams has much code to compile, and each run first waits for its group to form. */
  private static final Duration STREAMS_WARM_UP = Duration.ofSeconds(25);

  private static final Duration LATENCY_RUN = Duration.ofSeconds(3);
  private static final Duration IDLE_RUN = Duration.ofSeconds(20);

  private final Job job;
  private final Driver driver;
  private final Samples samples = Samples.empty();

  private Load(Job job, Driver driver) {
    this.job = job;
    this.driver = driver;
  }

  public static void main(String[] arguments) throws InterruptedException {
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> abort(failure));
    var gson = new Gson();
    Job job = gson.fromJson(new InputStreamReader(System.in, StandardCharsets.UTF_8), Job.class);
    try (Driver driver = newDriver(job)) {
      System.out.println(gson.toJson(new Load(job, driver).measure()));
    }
  }

  /**
   * Starts work beside the caller. Its failure ends the process, or the caller might wait forever.
   */
  static CompletableFuture<Void> onOwnThread(Runnable work) {
    var done = new CompletableFuture<Void>();
    new Thread(
            () -> {
              work.run();
              done.complete(null);
            })
        .start();
    return done;
  }

  /** One turn of a busy wait. */
  @SuppressWarnings("ThreadPriorityCheck") // What is waited for may need this very core.
  static void yieldCore() {
    Thread.yield();
  }

  private static Driver newDriver(Job job) {
    return switch (job.api()) {
      case STOCK, INTERFACES -> new KafkaDriver(job);
      case ZERO_COPY -> new ZeroCopyDriver(job);
      case AERON, AERON_ARCHIVE -> new AeronDriver(job);
    };
  }

  private Samples measure() throws InterruptedException {
    Shape shape = job.shape();
    long count = scaled(shape.backlogRecords());
    switch (job.workload()) {
      case BACKLOG ->
          repeat((topic, into) -> Throughput.backlog(driver, topic, shape, count, into));
      case DUPLEX ->
          repeat(
              (topic, into) -> Throughput.duplex(driver, topic, shape.valueBytes(), count, into));
      case BANDWIDTH ->
          repeat((topic, into) -> Bandwidth.measure((ZeroCopyDriver) driver, topic, count, into));
      case FAN_OUT -> repeat((topic, into) -> BrokerCost.fanOut(job, driver, topic, count, into));
      case PING -> repeatLatency(Latency::ping);
      case PACED -> repeatLatency(Latency::paced);
      case QUIET -> repeatLatency((latency, ns) -> latency.quiet(2 * ns));
      case TRANSACTIONS -> repeatTransactions();
      case COMMIT -> repeatCommits();
      case JOBS -> repeatJobs(count);
      case JOB_PING -> repeatJobPings();
      case STREAMS ->
          repeat(
              STREAMS_WARM_UP,
              (topic, into) -> StreamsLoad.measure(job, driver, topic, count, into));
      case IDLE -> {
        String topic = driver.createTopic();
        BrokerCost.idle(job, driver, topic, Duration.ofNanos(scaled(IDLE_RUN.toNanos())), samples);
        driver.deleteTopic(topic);
      }
      case USUAL_SIZE -> Scale.measure(job, 200, samples);
      case TEN_TIMES_THE_SIZE -> Scale.measure(job, 2000, samples);
    }
    return samples;
  }

  private void repeat(BiConsumer<String, Samples> run) {
    repeat(WARM_UP, run);
  }

  /** Warms up for a time, since the compilers need as long for a fast subject as for a slow one. */
  private void repeat(Duration warmUp, BiConsumer<String, Samples> run) {
    var warmedNs = new AtomicLong();
    while (warmedNs.get() < scaled(warmUp.toNanos())) {
      onFreshTopic(
          topic -> {
            long startNs = System.nanoTime();
            run.accept(topic, Samples.empty());
            warmedNs.addAndGet(System.nanoTime() - startNs);
          });
    }
    for (int i = 0; i < job.runs(); i++) {
      onFreshTopic(topic -> run.accept(topic, samples));
    }
  }

  private void onFreshTopic(Consumer<String> run) {
    String topic = driver.createTopic();
    try {
      run.accept(topic);
    } finally {
      driver.deleteTopic(topic);
    }
  }

  private void repeatLatency(BiFunction<Latency, Long, Histogram> run) {
    onFreshTopic(
        topic -> {
          try (var latency = new Latency(driver, topic, job.shape())) {
            latency.ping(scaled(LATENCY_WARM_UP.toNanos()));
            time(runNs -> run.apply(latency, runNs));
          }
        });
  }

  private void repeatCommits() {
    onFreshTopic(
        topic -> {
          try (var load = new TransactionLoad(driver, topic, job.shape())) {
            load.ping(scaled(LATENCY_WARM_UP.toNanos()));
            time(load::ping);
          }
        });
  }

  private void time(LongFunction<Histogram> run) {
    var all = new Histogram(3);
    long runNs = scaled(LATENCY_RUN.toNanos());
    var ignored = run.apply(runNs);
    for (int i = 0; i < job.runs(); i++) {
      Histogram histogram = run.apply(runNs);
      Latency.addRun(histogram, samples);
      all.add(histogram);
    }
    samples.latency().addAll(Latency.curve(all));
  }

  private void repeatTransactions() {
    onFreshTopic(
        topic -> {
          try (var load = new TransactionLoad(driver, topic, job.shape())) {
            load.rate(scaled(LATENCY_WARM_UP.toNanos()));
            for (int i = 0; i < job.runs(); i++) {
              samples.add(Metric.TRANSACTIONS, load.rate(scaled(LATENCY_RUN.toNanos())));
            }
          }
        });
  }

  /** One topic and group serve every run, since a group takes two heartbeats to form. */
  private void repeatJobs(long count) {
    onFreshTopic(
        topic -> {
          try (var queue = new WorkQueueLoad(job, topic, Tuning.THROUGHPUT)) {
            long warmNs = System.nanoTime() + scaled(LATENCY_WARM_UP.toNanos());
            do {
              queue.rate(count);
            } while (System.nanoTime() - warmNs < 0);
            for (int i = 0; i < job.runs(); i++) {
              samples.add(Metric.THROUGH, queue.rate(count));
            }
          }
        });
  }

  private void repeatJobPings() {
    onFreshTopic(
        topic -> {
          try (var queue = new WorkQueueLoad(job, topic, Tuning.LATENCY)) {
            queue.ping(scaled(LATENCY_WARM_UP.toNanos()));
            time(queue::ping);
          }
        });
  }

  private long scaled(long amount) {
    return Math.max(1, (long) (amount * job.effort()));
  }

  @SuppressWarnings("SystemExitOutsideMain") // Client threads would keep a failed load alive.
  private static void abort(Throwable failure) {
    failure.printStackTrace();
    System.exit(1);
  }
}
