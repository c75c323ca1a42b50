package io.penstock.systemtest.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.awaitility.core.ConditionTimeoutException;

/**
 * {@code penstock broker} in a process of its own. It keeps its port and folder across restarts,
 * and changed settings apply from the next start. An error in its log fails the test.
 */
public final class BrokerProcess {
  /** Version 0.1.0 logs this if it stops while it is accepting a connection. */
  private static final String RELEASED_FAULT = "Failed to submit a listener notification task";

  private final Rig rig;
  private final int id;
  private final int port = Machine.freePort();
  private final Map<String, String> settings = new LinkedHashMap<>();
  private final List<Consumer<Launch>> adjustments = new ArrayList<>();
  private final List<Child> runs = new ArrayList<>();
  private final List<Child> releasedRuns = new ArrayList<>();
  private String host;
  private Release release;
  private Predicate<String> expectedErrors = ignored -> false;

  BrokerProcess(Rig rig, int id) {
    this.rig = rig;
    this.id = id;
    set("node.id", id);
    set("log.dirs", rig.newFolder("data-" + id));
    host(Machine.address());
  }

  public BrokerProcess set(String key, Object value) {
    settings.put(key, String.valueOf(value));
    return this;
  }

  /** Listens in plain text on another address, such as one in a network namespace. */
  public BrokerProcess host(String address) {
    host = address;
    return set("listeners", "PLAINTEXT://" + bootstrapServers());
  }

  /** Offers this transport and TCP alone, so that {@code auto} can't pick another. */
  public BrokerProcess offer(Transport transport) {
    return set("transports", transport == Transport.TCP ? "tcp" : transport + ",tcp");
  }

  /** The largest heap, as in {@code 256m}. */
  public BrokerProcess heap(String size) {
    return adjust(launch -> launch.jvmOptions("-Xmx" + size));
  }

  /** Changes how each start is made, as with {@link Launch#under}. */
  public BrokerProcess adjust(Consumer<Launch> adjustment) {
    adjustments.add(adjustment);
    return this;
  }

  /** Runs an earlier release from the next start on, or with null this one. */
  public BrokerProcess release(Release earlier) {
    release = earlier;
    return this;
  }

  /** For a test that provokes errors on purpose. */
  public BrokerProcess allowLoggedErrors() {
    return allowLoggedErrors(".");
  }

  /** The same, for only the lines in which a pattern is found. */
  public BrokerProcess allowLoggedErrors(String pattern) {
    expectedErrors = Pattern.compile(pattern).asPredicate();
    return this;
  }

  public BrokerProcess start() {
    return launch().awaitReady();
  }

  /** Starts without waiting, as a voter must while it has no majority. */
  public BrokerProcess launch() {
    assertThat(isAlive()).as("broker %d is running already", id).isFalse();
    Launch launch = release == null ? rig.cli("broker") : rig.cliOf(release.classPath(), "broker");
    if (release == null && !settings.containsKey("agent.threads")) {
      launch.arguments("--override", "agent.threads=" + Rig.AGENTS);
    }
    settings.forEach((key, value) -> launch.arguments("--override", key + "=" + value));
    adjustments.forEach(adjustment -> adjustment.accept(launch));
    runs.add(launch.start());
    if (release != null) {
      releasedRuns.add(process());
    }
    return this;
  }

  public BrokerProcess awaitReady() {
    try {
      process().awaitStderr("is ready on");
    } catch (ConditionTimeoutException stuck) {
      // A start that hangs logs nothing, so only its threads can say where.
      String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
      System.out.println(rig.program(jcmd, "" + process().pid(), "Thread.print").run().stdout());
      throw stuck;
    }
    return this;
  }

  /** Sends SIGTERM, and checks that the broker ends cleanly. */
  public void stop() {
    assertThat(process().stop()).as(() -> "exit status of " + process().report()).isZero();
  }

  /** {@code kill -9}. */
  public void kill() {
    process().kill();
  }

  public void freeze() {
    process().freeze();
  }

  public void thaw() {
    process().thaw();
  }

  /** Stops cleanly if it is running, and starts. */
  public BrokerProcess restart() {
    if (isAlive()) {
      stop();
    }
    return start();
  }

  /** The current process, or the last. */
  public Child process() {
    return runs.get(runs.size() - 1);
  }

  public boolean isAlive() {
    return !runs.isEmpty() && process().isAlive();
  }

  public int id() {
    return id;
  }

  public String host() {
    return host;
  }

  public int port() {
    return port;
  }

  public String bootstrapServers() {
    return host + ":" + port;
  }

  public Path dataFolder() {
    return Path.of(settings.get("log.dirs"));
  }

  /** The log of every run so far. */
  public String log() {
    return runs.stream().map(Child::stderr).collect(Collectors.joining());
  }

  /** Settings for any client, in a map of the caller's own. */
  public Map<String, Object> clientSettings() {
    return new HashMap<>(Map.of("bootstrap.servers", bootstrapServers()));
  }

  /** As {@link #clientSettings()}, for a Penstock client that must use this transport or fail. */
  public Map<String, Object> clientSettings(Transport transport) {
    Map<String, Object> client = clientSettings();
    client.put("penstock.transport", transport.toString());
    return client;
  }

  /** A new admin client, closed with the test. */
  public Admin admin() {
    return rig.admin(bootstrapServers());
  }

  public void createTopic(String name, int partitions, Map<String, String> configs) {
    rig.createTopic(bootstrapServers(), new NewTopic(name, partitions, (short) 1).configs(configs));
  }

  /** A {@code penstock} command aimed at this broker. */
  public Launch cli(String... arguments) {
    return rig.cli(arguments).arguments("--bootstrap-server", bootstrapServers());
  }

  /** The errors of every run so far that are not allowed. Any fails the test as it ends. */
  public List<String> unexpectedErrors() {
    return runs.stream().flatMap(this::errorsOf).filter(expectedErrors.negate()).toList();
  }

  void checkLog() {
    assertThat(unexpectedErrors()).as("errors logged by broker %d", id).isEmpty();
  }

  private Stream<String> errorsOf(Child run) {
    return run.stderr()
        .lines()
        .filter(line -> line.matches("\\S+ ERROR .*|Exception in thread.*"))
        .filter(line -> !(releasedRuns.contains(run) && line.contains(RELEASED_FAULT)));
  }
}
