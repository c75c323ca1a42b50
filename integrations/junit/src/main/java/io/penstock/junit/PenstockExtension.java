package io.penstock.junit;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives tests a real broker, with no records, on a free port of the loopback interface.
 *
 * <pre>{@code
 * @RegisterExtension
 * static final PenstockExtension penstock = new PenstockExtension().withTopic("orders", 3);
 *
 * @Test
 * void sends() {
 *   settings.put("bootstrap.servers", penstock.bootstrapServers());
 * }
 * }</pre>
 *
 * <p>In a static field, or in a class's {@code @ExtendWith}, it has one broker for the class. In an
 * instance field, or in a method's {@code @ExtendWith}, it has one for each test. A parameter of
 * this type receives the extension. One that is not registered starts its broker when first asked
 * for the address, and keeps it until the JVM ends, which suits Spring's cached contexts.
 *
 * <p>The broker is a process of its own, so the test's Java and kafka-clients do not matter to it.
 * It needs Linux and a Java 25, which is looked for in the usual places; the system property {@code
 * penstock.java.home} or the variable {@code PENSTOCK_JAVA_HOME} names one. The process and its
 * files are removed afterwards, even if the test's JVM is killed.
 */
public final class PenstockExtension
    implements BeforeAllCallback,
        AfterAllCallback,
        BeforeEachCallback,
        AfterEachCallback,
        ParameterResolver {
  private final BrokerPlan plan;

  /**
   * The classes and tests that are running. They nest, and may overlap; the last ends the broker.
   */
  private final Set<String> users = new HashSet<>();

  private @Nullable BrokerJvm broker;

  /** A broker with the default settings, which creates a topic when a client first asks for it. */
  public PenstockExtension() {
    this(new BrokerPlan(Map.of(), List.of()));
  }

  private PenstockExtension(BrokerPlan plan) {
    this.plan = plan;
  }

  /** Returns a new extension whose broker has this setting too. An invalid one fails the start. */
  public PenstockExtension withSetting(String name, String value) {
    return new PenstockExtension(plan.withSetting(name, value));
  }

  /** Returns a new extension whose broker starts with this topic too. */
  public PenstockExtension withTopic(String name, int partitions) {
    return withTopic(name, partitions, Map.of());
  }

  /** The same, for a topic with settings such as {@code cleanup.policy}. */
  public PenstockExtension withTopic(String name, int partitions, Map<String, String> settings) {
    return new PenstockExtension(
        plan.withTopic(new BrokerPlan.Topic(name, partitions, Map.copyOf(settings))));
  }

  /**
   * The address for a client's {@code bootstrap.servers}. Starts the broker if need be.
   *
   * @throws IllegalStateException if the broker cannot start, or has died
   */
  public synchronized String bootstrapServers() {
    if (broker == null) {
      broker = BrokerJvm.start(plan);
    }
    return broker.bootstrapServers();
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    enter(context);
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    enter(context);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    leave(context);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    leave(context);
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == PenstockExtension.class;
  }

  @Override
  public PenstockExtension resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return this;
  }

  private synchronized void enter(ExtensionContext context) {
    users.add(context.getUniqueId());
    bootstrapServers();
  }

  private synchronized void leave(ExtensionContext context) {
    users.remove(context.getUniqueId());
    BrokerJvm running = broker;
    if (users.isEmpty() && running != null) {
      broker = null;
      running.close();
    }
  }
}
