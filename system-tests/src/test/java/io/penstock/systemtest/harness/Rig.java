package io.penstock.systemtest.harness;

import io.penstock.broker.Broker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.function.Executable;

/**
 * Owns what a test starts: it ends it all afterwards, and shows the logs if the test failed.
 *
 * {@snippet :
 * @RegisterExtension static final Rig rig = new Rig();
 *
 * BrokerProcess broker = rig.broker().offer(Transport.SHM).start();
 * broker.cli("produce", "lines").input(file).run();
 * }
 *
 * <p>What is started in {@code @BeforeAll} lasts for the whole class.
 */
public final class Rig implements BeforeEachCallback, AfterEachCallback, AfterAllCallback {
  /** How many data agents a test's broker has, whatever the machine. */
  public static final int AGENTS = 3;

  /** By name, since an older Java can't load it. */
  private static final String COMMAND = "io.penstock.cli.Penstock";

  private final List<AutoCloseable> classScope = new CopyOnWriteArrayList<>();
  private final List<AutoCloseable> testScope = new CopyOnWriteArrayList<>();
  private volatile List<AutoCloseable> scope = classScope;

  /** A lone broker in its own process, not yet started. */
  public BrokerProcess broker() {
    return broker(1);
  }

  /** Broker processes that all vote, not yet started. */
  public Cluster cluster(int brokers) {
    return new Cluster(this, brokers);
  }

  /** A running broker inside the test's JVM, which spares a JVM start: see {@link NeedsJava25}. */
  public Broker embeddedBroker(Map<String, String> overrides) throws Exception {
    Map<String, String> settings = new HashMap<>();
    settings.put("listeners", "PLAINTEXT://" + Machine.address() + ":" + Machine.freePort());
    settings.put("log.dirs", newFolder("data").toString());
    settings.put("agent.threads", String.valueOf(AGENTS));
    settings.putAll(overrides);
    return own(Broker.start(settings));
  }

  /** The {@code penstock} command, from the tests' class path. */
  public Launch cli(String... arguments) {
    return cliOf(ClassCache.classPath(), arguments);
  }

  Launch cliOf(String classPath, String... arguments) {
    String name = "penstock-" + arguments[0];
    return Launch.ofJava(this, Jvm.BROKERS, name, classPath, COMMAND).arguments(arguments);
  }

  /** A main class on the tests' class path. */
  public Launch java(Class<?> mainClass, String... arguments) {
    String classPath =
        Jvm.TESTS.is25() ? ClassCache.classPath() : System.getProperty("java.class.path");
    return java(classPath, mainClass.getName(), arguments);
  }

  public Launch java(String classPath, String mainClass, String... arguments) {
    String name = mainClass.substring(mainClass.lastIndexOf('.') + 1);
    return Launch.ofJava(this, Jvm.TESTS, name, classPath, mainClass).arguments(arguments);
  }

  /** Any other program. */
  public Launch program(String... command) {
    return Launch.ofProgram(this, command);
  }

  /** A new admin client, closed with the test. */
  public Admin admin(String bootstrapServers) {
    Admin admin = newAdmin(bootstrapServers);
    scope.add(() -> admin.close(Duration.ZERO));
    return admin;
  }

  public void createTopic(String bootstrapServers, NewTopic topic) {
    try (Admin admin = newAdmin(bootstrapServers)) {
      admin.createTopics(List.of(topic)).all().toCompletionStage().toCompletableFuture().join();
    }
  }

  /** An empty folder, removed with the test. */
  public Path newFolder(String name) {
    try {
      Path folder = Files.createTempDirectory("penstock-" + name + "-");
      scope.add(() -> delete(folder));
      return folder;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Closes this with the test, before anything that was started earlier. */
  public <T extends AutoCloseable> T own(T resource) {
    scope.add(resource);
    return resource;
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    scope = testScope;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    scope = classScope;
    end(testScope, context);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    end(classScope, context);
  }

  BrokerProcess broker(int id) {
    BrokerProcess broker = new BrokerProcess(this, id);
    scope.add(new LogCheck(broker));
    return broker;
  }

  private void end(List<AutoCloseable> ending, ExtensionContext context) {
    // A timeout may have left the thread interrupted, which would cut every wait below short.
    boolean interrupted = Thread.interrupted();
    if (interrupted || context.getExecutionException().isPresent()) {
      showLogs(context);
    }
    // Logs are checked first: ending one broker may well make another complain.
    List<AutoCloseable> steps = new ArrayList<>(ending);
    Collections.reverse(steps);
    ending.clear();
    Assertions.assertAll(
        steps.stream()
            .sorted(Comparator.comparing(step -> !(step instanceof LogCheck)))
            .<Executable>map(step -> step::close));
  }

  private void showLogs(ExtensionContext context) {
    for (AutoCloseable resource : Stream.concat(classScope.stream(), testScope.stream()).toList()) {
      if (resource instanceof Child child) {
        System.err.println("--- " + context.getDisplayName() + ": " + child.report());
      }
    }
  }

  private static Admin newAdmin(String bootstrapServers) {
    int patienceMs = (int) Machine.patience().toMillis();
    return Admin.create(
        Map.of("bootstrap.servers", bootstrapServers, "default.api.timeout.ms", patienceMs));
  }

  private static void delete(Path folder) throws IOException {
    if (Files.exists(folder)) {
      try (Stream<Path> tree = Files.walk(folder)) {
        for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(path);
        }
      }
    }
  }

  private record LogCheck(BrokerProcess broker) implements AutoCloseable {
    @Override
    public void close() {
      broker.checkLog();
    }
  }
}
