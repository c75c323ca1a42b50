package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.systemtest.cluster.Fault.Harm;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The body of {@link EnduranceTest}, which runs it in namespaces of its own.
 *
 * <p>One cluster and one {@link Ledger} last the whole run. The run has <b>chapters</b>, each with
 * every fault once, and with a new {@link TransactionLoad} and {@link ShareLoad}. Those are judged
 * and their topics deleted as it ends, so no history grows and a violation is soon seen.
 */
class EnduranceRounds {
  static final int MINUTES = Integer.getInteger("faults.minutes", 1);

  /** As many as there are kinds. */
  private static final int CHAPTER_FAULTS = 13;

  /** By default a little over five a minute. A slow machine plays them all, and takes longer. */
  static final int FAULTS =
      Integer.getInteger(
          "faults.count", Math.ceilDiv(5 * MINUTES, CHAPTER_FAULTS) * CHAPTER_FAULTS);

  /** Names the folder that is kept if the run fails. */
  static final String EVIDENCE = "faults.evidence";

  private static final boolean IN_GUEST = System.getenv("SOFTROCE_VM") != null;

  /** A real device is in the host's own network, whose firewall is not ours to change. */
  private static final boolean CUTS_LINKS = IN_GUEST || !Machine.hasRdma();

  private static final List<Transport> TRANSPORTS = transports();
  private static final List<String> INTERNAL_TOPICS =
      List.of("__consumer_offsets", "__transaction_state", ShareRounds.STATE_TOPIC);

  /** Longer than a test waits for a reader, unless the run would then end before any deletion. */
  private static final Duration RETENTION =
      MINUTES < 5 && !IN_GUEST
          ? Machine.scaled(Duration.ofSeconds(40))
          : Machine.patience().plusSeconds(10);

  /** Other work on the machine may stall a worker, and in an hour it will. */
  private static final Duration TRANSIT = Machine.scaled(Duration.ofSeconds(5));

  private static final String EXPECTED_ERRORS =
      String.join(
          "|",
          // Kafka's coordinator says so when it is cut off, left alone or deposed, or its disk is
          // full.
          "CoordinatorTimerImpl .* timed out after",
          "Coordinator(Runtime|TimerImpl) .*(Cannot write|has fewer replicas in sync|does not lead)",
          // It also says so when it rightly refuses a deposed transaction coordinator's marker.
          "CoordinatorRuntime .* has had a marker of coordinator epoch",
          // A coordinator may meet a flipped byte before the scrub does.
          "Could not load __\\S+, so it coordinates nothing for now");

  @RegisterExtension static final Rig rig = new Rig();

  private final Path evidence = Path.of(System.getProperty(EVIDENCE));
  private final Random random = new Random(Saboteur.SEED);
  private final Levels brokerLevels = new Levels("broker");
  private final Levels clientLevels = new Levels("clients");
  private final List<Fault> faults = new ArrayList<>();
  private final Map<String, Integer> played = new TreeMap<>();
  private final Set<String> loggedErrors = new LinkedHashSet<>();
  private Cluster cluster;

  /** It is never restarted, so whatever it leaks adds up. */
  private BrokerProcess steady;

  private DiskFaults disks;
  private Operator operator;
  private Ledger ledger;
  private Saboteur saboteur;
  private TransactionLoad transactions;
  private ShareLoad shares;
  private long startNs;
  private int rounds;
  private long transactionCount;
  private long jobCount;

  @Test
  void clusterEndures() throws IOException {
    try {
      start();
      for (int chapter = 1; rounds < FAULTS; chapter++) {
        playChapter(chapter);
      }
      finish();
    } catch (AssertionError | RuntimeException failure) {
      System.out.printf("%n%tT Failed: %s%n", System.currentTimeMillis(), failure);
      keepEvidence();
      throw failure;
    }
  }

  private void start() {
    cluster = rig.cluster(3).withDefaultTimeouts();
    steady = cluster.broker(1 + random.nextInt(3));
    ShareRounds.configure(TransactionRounds.configure(cluster))
        .each(broker -> broker.allowLoggedErrors(EXPECTED_ERRORS))
        .set("agent.threads", 2)
        .set("agent.spin.us", 20)
        .set("auto.create.topics.enable", false)
        .set("log.retention.check.interval.ms", scaledMs(2))
        .set("log.scrub.interval.ms", scaledMs(4))
        .set("log.flush.offset.checkpoint.interval.ms", scaledMs(15))
        .set("metadata.log.max.entries.between.snapshots", 200);
    if (Machine.hasRdma()) {
      RdmaFaultTest.bePatient(cluster);
    }
    if (IN_GUEST) {
      cluster.each(broker -> broker.offer(Transport.RDMA)); // Or followers would copy on shm.
    }
    steady.adjust(launch -> launch.jvmOptions(Levels.JVM_OPTIONS));
    Network network = CUTS_LINKS ? new Firewall(rig, cluster) : null;
    if (network != null) {
      cluster.each(network::connect);
    }
    disks = new DiskFaults(rig, cluster);
    chooseFaults(network);
    cluster.start();
    operator = rig.own(new Operator(cluster.clientSettings()));
    ShareRounds.configureGroup(operator);
    ledger = rig.own(new Ledger(operator, cluster, TRANSPORTS, RETENTION));
    saboteur = new Saboteur(cluster, network, operator, this::awaitProgress);
    System.out.printf(
        "%d faults in %d minutes or more, with seed %d, on %s. Broker %d is never restarted.%n",
        FAULTS, MINUTES, Saboteur.SEED, TRANSPORTS, steady.id());
    startNs = System.nanoTime();
  }

  private void chooseFaults(Network network) {
    if (Boolean.getBoolean("faults.blackout")) {
      faults.add(disks.blackout());
      return;
    }
    faults.addAll(Fault.ofProcessesAndLinks(cluster, network));
    faults.removeIf(fault -> fault.harms(Harm.LINKS) && !CUTS_LINKS);
    faults.addAll(disks.faults(this::settledOffsets));
    faults.add(
        new Fault(
            "STOP",
            1,
            Set.of(Harm.PROCESS),
            victims -> {
              victims.getFirst().stop();
              return cluster::start;
            }));
    String only = System.getProperty("faults.only", ".*");
    faults.removeIf(fault -> !fault.name().matches(only));
    assertThat(faults).as("faults that match %s", only).isNotEmpty();
  }

  private void playChapter(int chapter) throws IOException {
    Transport transport = TRANSPORTS.get((chapter - 1) % TRANSPORTS.size());
    System.out.printf(
        "%tT Chapter %d, with transactions on %s%n",
        System.currentTimeMillis(), chapter, transport);
    List<NewTopic> topics = new ArrayList<>(TransactionLoad.topics());
    topics.add(ShareLoad.topic());
    topics.forEach(operator::create);
    playLoads(transport, chapter == 1);
    topics.forEach(topic -> operator.delete(topic.name()));
    showLoggedErrors();
    ledger.awaitProgress();
    brokerLevels.sample(
        rig, steady.process().pid(), evidence.resolve("broker-" + chapter + ".txt"));
    clientLevels.sample(
        rig, ProcessHandle.current().pid(), evidence.resolve("clients-" + chapter + ".txt"));
    System.out.printf("%s%n%s%n", brokerLevels.latest(), clientLevels.latest());
  }

  private void playLoads(Transport transport, boolean first) {
    List<String> workers =
        Stream.concat(TRANSPORTS.stream().map(Transport::toString), Stream.of(ShareWorker.STOCK))
            .toList();
    try (var transactions = new TransactionLoad(operator, cluster.clientSettings(transport));
        var shares = new ShareLoad(rig, operator, cluster.bootstrapServers(), workers)) {
      this.transactions = transactions;
      this.shares = shares;
      awaitProgress();
      if (first) {
        // So that coordinators load logs that compaction has been through.
        INTERNAL_TOPICS.forEach(topic -> operator.configure(topic, "segment.bytes", "32768"));
      }
      for (int turn = 0; turn < CHAPTER_FAULTS && rounds < FAULTS; turn++) {
        if (turn % faults.size() == 0) {
          Collections.shuffle(faults, random);
        }
        playRound(faults.get(turn % faults.size()), turn == CHAPTER_FAULTS / 2);
      }
      operator.awaitHealthy();
      transactions.finish();
      transactions.check();
      shares.history.brokerFaults.addAll(leaseLapses());
      shares.check(TRANSIT);
      transactionCount += transactions.transactions();
      jobCount += shares.history.stored.size();
    }
    // Their histories must not count as the clients' memory.
    transactions = null;
    shares = null;
  }

  /** A lease can run out just after a fault is over, and takes its broker's locks with it. */
  private List<Period> leaseLapses() {
    Instant now = Instant.now();
    long nowNs = System.nanoTime();
    return cluster.brokers().stream()
        .flatMap(broker -> broker.log().lines())
        .filter(line -> line.contains("Out of touch with the metadata leader"))
        .map(line -> Instant.parse(line.substring(0, line.indexOf(' '))))
        .map(logged -> nowNs - Duration.between(logged, now).toNanos())
        .map(lapseNs -> new Period(lapseNs, lapseNs))
        .toList();
  }

  private void playRound(Fault fault, boolean strikesWorkers) {
    // The last fault is due as the time is up. One that is late doesn't wait.
    long dueNs = startNs + Duration.ofMinutes(MINUTES).toNanos() / FAULTS * ++rounds;
    while (System.nanoTime() < dueNs) {
      LockSupport.parkNanos(dueNs - System.nanoTime());
    }
    List<BrokerProcess> exposed = new ArrayList<>(cluster.brokers());
    if (fault.harms(Harm.PROCESS)) {
      exposed.remove(steady);
    }
    int victim = exposed.get(random.nextInt(exposed.size())).id();
    System.out.printf("%tT ", System.currentTimeMillis());
    Period struck =
        saboteur.playRound(
            fault,
            exposed,
            () -> {
              // Leaders have just moved back. Unseen, the checker would blame that on the fault.
              shares.awaitProgress();
              return victim;
            });
    shares.history.brokerFaults.add(struck);
    played.merge(fault.name(), 1, Integer::sum);
    System.out.printf(
        "; over in %.1f s, longest transactions %s ms",
        (System.nanoTime() - struck.fromNs()) / 1e9, transactions.takeLongestPausesMs());
    if (strikesWorkers) {
      ShareRounds.strikeWorkers(
          shares, shares.worker(rounds), shares.worker(rounds + 1), random.nextBoolean());
    }
    ledger.visit();
    System.out.printf("; %d records%n", ledger.acknowledged());
  }

  private void awaitProgress() {
    assertThat(steady.isAlive()).as("broker %d is running", steady.id()).isTrue();
    ledger.awaitProgress();
    transactions.awaitProgress();
    shares.awaitProgress();
  }

  /** Only coordinators read the internal topics, and they have to wait for a repair. */
  private Map<TopicPartition, Long> settledOffsets() {
    Map<TopicPartition, Long> offsets = ledger.passed();
    for (String topic : INTERNAL_TOPICS) {
      for (var info : operator.partitions(topic)) {
        var partition = new TopicPartition(topic, info.partition());
        offsets.put(partition, operator.latestOffset(partition));
      }
    }
    return offsets;
  }

  private void finish() {
    operator.awaitHealthy();
    ledger.finish();
    operator.awaitHealthy();
    showLoggedErrors();
    cluster.each(BrokerProcess::kill).each(ledger::check);
    Duration length = Duration.ofNanos(System.nanoTime() - startNs);
    System.out.printf(
        "Seed %d: %d faults in %d min %d s: %s%n"
            + "%d plain records, %d transactions and %d jobs; none lost, doubled or reordered%n",
        Saboteur.SEED,
        rounds,
        length.toMinutes(),
        length.toSecondsPart(),
        played,
        ledger.acknowledged(),
        transactionCount,
        jobCount);
    brokerLevels.summary().forEach(System.out::println);
    clientLevels.summary().forEach(System.out::println);
    assertThat(loggedErrors).as("errors that the brokers logged").isEmpty();
    if (!brokerLevels.canJudge()) {
      System.out.printf("Levels are judged only from %d chapters on%n", Levels.FEWEST_SAMPLES);
      return;
    }
    assertThat(List.of(Ledger.RETAINED, Ledger.COMPACTED)).allMatch(ledger::wasCleaned, "cleaned");
    assertThat(Stream.concat(brokerLevels.risen().stream(), clientLevels.risen().stream()))
        .as("levels that rose")
        .isEmpty();
  }

  /** They fail the run, but only at its end: the rest of it still has much to tell. */
  private void showLoggedErrors() {
    StringBuilder expected = new StringBuilder(EXPECTED_ERRORS);
    disks
        .flipped()
        .forEach(file -> expected.append('|').append(Pattern.quote(file + " is damaged")));
    for (BrokerProcess broker : cluster.brokers()) {
      for (String error : broker.allowLoggedErrors(expected.toString()).unexpectedErrors()) {
        if (loggedErrors.add(error)) {
          System.out.printf("The run will fail, since broker %d logged: %s%n", broker.id(), error);
        }
      }
    }
  }

  /** The rig is about to delete all that it made. */
  private void keepEvidence() throws IOException {
    for (BrokerProcess broker : cluster.brokers()) {
      Files.writeString(evidence.resolve("broker-" + broker.id() + ".log"), broker.log());
      if (broker.isAlive()) {
        broker.freeze();
      }
    }
    // Brokers' folders and workers' journals. This fails for a file that goes meanwhile.
    rig.program(
            "bash",
            "-c",
            "cp -a \"$0\"/penstock-{data,ShareWorker}-* \"$1\"",
            System.getProperty("java.io.tmpdir"),
            evidence.toString())
        .start()
        .awaitExit();
  }

  /** The guest's emulated processor has no time for those that the host can test. */
  private static List<Transport> transports() {
    if (IN_GUEST) {
      return List.of(Transport.RDMA);
    }
    return Machine.hasRdma()
        ? List.of(Transport.RDMA, Transport.SHM, Transport.TCP)
        : List.of(Transport.SHM, Transport.TCP);
  }

  private static long scaledMs(int seconds) {
    return Machine.scaled(Duration.ofSeconds(seconds)).toMillis();
  }
}
