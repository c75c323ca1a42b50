package io.penstock.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import com.sun.management.OperatingSystemMXBean;
import io.penstock.bench.load.Failover;
import io.penstock.bench.load.Job;
import io.penstock.bench.load.Job.Workload;
import io.penstock.bench.load.Load;
import io.penstock.bench.report.Metric;
import io.penstock.bench.report.Report;
import io.penstock.bench.report.Samples;
import io.penstock.bench.server.Deployments;
import io.penstock.bench.server.PeerJars;
import io.penstock.bench.server.Perftest;
import io.penstock.bench.server.Servers;
import io.penstock.protocol.control.PathEnd;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs experiments, one subject at a time. */
public final class Bench {
  /**
   * How to run.
   *
   * @param launcher the {@code penstock} script, which starts the brokers
   * @param host the address of this machine that brokers listen on
   * @param cluster the client settings of a cluster to load in place of starting any; or empty
   * @param brokerShell the words that run a command on the host of that cluster's first bootstrap
   *     server, for perftest's other end; or none
   * @param withPeers false to measure Penstock alone
   * @param effort scales the number of records and the length of each run; 1 is the full size
   */
  public record Options(
      Path launcher,
      Path peersFolder,
      Path dataFolder,
      String host,
      Map<String, String> cluster,
      List<String> brokerShell,
      String transport,
      boolean withPeers,
      int runs,
      double effort) {}

  /** The same for every client. Collecting in parallel suits Kafka's, which allocate the most. */
  private static final List<String> LOAD_OPTIONS =
      List.of(
          "-XX:+UseParallelGC",
          "-Xms1g",
          "-Xmx6g",
          "-Xmn256m",
          "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
          // It reports each topic that Kafka has yet to make, which the load waits for.
          "-Dorg.slf4j.simpleLogger.log.org.apache.kafka.clients.admin=off");

  /** A broker flushes its logs once a minute, and thousands of them take a while. */
  private static final Duration UNTIL_FLUSHED = Duration.ofSeconds(80);

  private final Options options;
  private final Consumer<String> progress;
  private final PeerJars peers;
  private final Deployments deployments;
  private final @Nullable RdmaWay rdma;

  /** Tells {@code progress} a line as each subject begins. */
  public Bench(Options options, Consumer<String> progress) throws IOException {
    this.options = options;
    this.progress = progress;
    peers = new PeerJars(options.peersFolder());
    deployments = new Deployments(options.launcher(), peers, options.dataFolder(), options.host());
    rdma = options.transport().equals("rdma") ? RdmaWay.of(options) : null;
  }

  /** The machine and the method, for a report. */
  public Map<String, String> conditions() throws IOException {
    var system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    String processor =
        Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
            .filter(line -> line.startsWith("model name"))
            .map(line -> line.substring(line.indexOf(':') + 1).strip())
            .findFirst()
            .orElse(system.getArch());
    Map<String, String> conditions = new LinkedHashMap<>();
    conditions.put("Processor", system.getAvailableProcessors() + " cores of " + processor);
    conditions.put("Memory", Math.round(Math.ceil(system.getTotalMemorySize() / 0x1p30)) + " GiB");
    conditions.put(
        "System", system.getName() + " " + system.getVersion() + ", Java " + Runtime.version());
    if (options.cluster().isEmpty()) {
      conditions.put("Data on", Files.getFileStore(options.dataFolder()).type());
      conditions.put(
          "Peers", "Kafka " + PeerJars.KAFKA_VERSION + ", Aeron " + PeerJars.AERON_VERSION);
    } else {
      conditions.put("Cluster", String.valueOf(options.cluster().get("bootstrap.servers")));
    }
    if (rdma != null) {
      conditions.put("RDMA device", rdma.describe());
    }
    conditions.put("Runs", options.runs() + " after a warm-up, at effort " + options.effort());
    return conditions;
  }

  /** Measures every subject of an experiment. */
  public Report.Experiment run(Experiment experiment) throws Exception {
    Map<String, Samples> results = new LinkedHashMap<>();
    for (Subject subject : experiment.subjects()) {
      if (!canRun(subject)) {
        continue;
      }
      String label = label(subject);
      progress.accept(experiment.title() + ": " + label);
      switch (experiment) {
        case START -> {
          if (subject.isPenstock()) {
            results.put("Penstock, first start", starts(() -> deployments.penstock(1, Map.of())));
            results.put("Penstock, later starts", preparedStarts());
          } else {
            results.put(label, starts(() -> deployments.kafka(1)));
          }
        }
        case FAILOVER -> results.putAll(failovers(subject));
        case BANDWIDTH, LATENCY ->
            results.put(
                label,
                subject.isPenstock()
                    ? measure(subject, experiment, LoadJava.own())
                    : perftest(experiment));
        case SCALE -> {
          results.put("200 partitions, 50 connections, 2 GB", scale(subject, Workload.USUAL_SIZE));
          results.put(
              "2,000 partitions, 500 connections, 20 GB", scale(subject, experiment.workload()));
        }
        default -> results.put(label, measure(subject, experiment, LoadJava.own()));
      }
    }
    return Report.Experiment.of(experiment.title(), results);
  }

  /**
   * Measures each of Penstock's own clients in an experiment on this Java, and then on the others.
   * Brokers stay on this one.
   */
  public List<Report.Experiment> compare(Experiment experiment, List<LoadJava> others)
      throws Exception {
    List<Report.Experiment> comparisons = new ArrayList<>();
    for (Subject subject : experiment.ownClients()) {
      String title = experiment.title() + ": " + label(subject);
      Map<String, Samples> results = new LinkedHashMap<>();
      for (LoadJava java : Stream.concat(Stream.of(LoadJava.own()), others.stream()).toList()) {
        String label =
            java.label() + (results.containsKey(java.label()) ? " in " + java.home() : "");
        progress.accept(title + ", " + label);
        results.put(label, measure(subject, experiment, java));
      }
      comparisons.add(Report.Experiment.of(title, results));
    }
    return comparisons;
  }

  private String label(Subject subject) {
    return subject.label(
        options.transport() + (rdma != null && rdma.isEmulated() ? " (emulated)" : ""));
  }

  private boolean canRun(Subject subject) {
    return subject.isPenstock()
        ? options.cluster().isEmpty() || subject.brokerSettings().isEmpty()
        : canRunPeer(subject);
  }

  private boolean canRunPeer(Subject peer) {
    return options.withPeers()
        && (options.cluster().isEmpty() || (peer.isPerftest() && !options.brokerShell().isEmpty()));
  }

  private Samples measure(Subject subject, Experiment experiment, LoadJava java) throws Exception {
    if (!options.cluster().isEmpty()) {
      return load(java, subject, experiment, experiment.workload(), options.cluster(), List.of());
    }
    try (Servers servers = deploy(subject, experiment.replicas())) {
      servers.start();
      return load(
          java,
          subject,
          experiment,
          experiment.workload(),
          servers.clientSettings(),
          servers.pids());
    }
  }

  private Samples starts(Callable<Servers> deployment) throws Exception {
    Samples samples = Samples.empty();
    for (int run = 0; run <= options.runs(); run++) {
      Samples into = run == 0 ? Samples.empty() : samples;
      try (Servers servers = deployment.call()) {
        into.add(Metric.FIRST_REQUEST, servers.start());
        into.add(Metric.RESIDENT, servers.memoryMib("VmRSS"));
      }
    }
    return samples;
  }

  /** From the cache that a first broker makes by itself, which {@code prepare} makes on demand. */
  private Samples preparedStarts() throws Exception {
    Path classCache = deployments.prepareClassCache();
    try {
      return starts(() -> deployments.penstock(1, classCache));
    } finally {
      Servers.delete(classCache);
    }
  }

  private Map<String, Samples> failovers(Subject stock) throws Exception {
    try (Servers servers = deploy(stock, Experiment.FAILOVER.replicas())) {
      servers.start();
      try (var failover = new Failover(servers)) {
        // A stock client's default, which is most of a run.
        int timeoutMs = (int) Math.max(1000, 30_000 * options.effort());
        failover.addStock(
            label(stock) + (timeoutMs == 30_000 ? "" : ", request.timeout.ms=" + timeoutMs),
            timeoutMs);
        if (stock.isPenstock()) {
          if (!options.transport().equals("tcp")) {
            failover.addOwn(Subject.INTERFACES.label("tcp"), "tcp");
          }
          failover.addOwn(label(Subject.INTERFACES), options.transport());
        }
        return failover.measure(options.runs());
      }
    }
  }

  private Samples perftest(Experiment experiment) throws IOException, InterruptedException {
    RdmaWay way = requireNonNull(rdma);
    PathEnd broker =
        way.broker()
            .orElseThrow(
                () -> new IOException("The broker did not name its device; see 'penstock doctor'"));
    var perftest = new Perftest(way.client(), broker, options.brokerShell(), way.host());
    Samples samples = Samples.empty();
    for (int run = 0; run < options.runs(); run++) {
      if (experiment == Experiment.LATENCY) {
        Perftest.Latency read = perftest.readLatency(experiment.shape().valueBytes());
        samples.add(Metric.MEDIAN, read.median());
        samples.add(Metric.P99, read.p99());
      } else {
        samples.add(Metric.WRITE_BANDWIDTH, perftest.bandwidth("ib_write_bw"));
        samples.add(Metric.READ_BANDWIDTH, perftest.bandwidth("ib_read_bw"));
      }
    }
    return samples;
  }

  private Samples scale(Subject subject, Workload size) throws Exception {
    try (Servers servers = deploy(subject, 1)) {
      servers.start();
      Samples samples =
          load(
              LoadJava.own(),
              subject,
              Experiment.SCALE,
              size,
              servers.clientSettings(),
              servers.pids());
      samples.add(Metric.PRIVATE_MEMORY, servers.memoryMib("RssAnon"));
      servers.kill();
      samples.add(Metric.RECOVERY, servers.start());
      Thread.sleep(UNTIL_FLUSHED.toMillis());
      servers.kill();
      samples.add(Metric.FLUSHED_RECOVERY, servers.start());
      return samples;
    }
  }

  private Servers deploy(Subject subject, int brokers) throws IOException, InterruptedException {
    if (subject.isPenstock()) {
      return deployments.penstock(brokers, subject.brokerSettings());
    }
    return subject.isAeron() ? deployments.aeron() : deployments.kafka(brokers);
  }

  private Samples load(
      LoadJava java,
      Subject subject,
      Experiment experiment,
      Workload workload,
      Map<String, String> client,
      List<Long> pids)
      throws IOException, InterruptedException {
    Map<String, String> settings = new HashMap<>(client);
    // Named outright, a transport never falls back, so a figure is always for the one in its label.
    settings.put("penstock.transport", options.transport());
    settings.putAll(subject.clientSettings());
    List<String> jvmOptions = new ArrayList<>(LOAD_OPTIONS);
    jvmOptions.addAll(java.permissions());
    String classPath = System.getProperty("java.class.path");
    if (subject.isAeron()) {
      jvmOptions.addAll(Deployments.AERON_OPTIONS);
      classPath = peers.aeronClassPath() + File.pathSeparator + classPath;
    } else if (workload == Workload.STREAMS) {
      classPath += File.pathSeparator + peers.streamsClassPath();
    }
    var job =
        new Job(
            workload,
            experiment.shape(),
            subject.api(),
            settings,
            experiment.replicas(),
            options.runs(),
            options.effort(),
            pids);
    Process process =
        Deployments.java(java.home(), jvmOptions, classPath, Load.class.getName())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try {
      var gson = new Gson();
      try (OutputStream input = process.getOutputStream()) {
        input.write(gson.toJson(job).getBytes(UTF_8));
      }
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.waitFor() != 0) {
        throw new IOException("The load failed; the cause is above");
      }
      return gson.fromJson(output, Samples.class);
    } finally {
      process.destroyForcibly();
    }
  }
}
