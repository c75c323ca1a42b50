package io.penstock.systemtest.contract;

import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** A broker and a kind of client. Runs the broker for a class, and gives each test a fixture. */
final class ContractTarget implements BeforeAllCallback, AfterAllCallback, ParameterResolver {
  /** Both brokers know these names. */
  private static final Map<String, String> BROKER_SETTINGS =
      Map.of(
          "num.partitions", "2",
          "group.min.session.timeout.ms", "100",
          "group.consumer.heartbeat.interval.ms", "100",
          "group.consumer.min.heartbeat.interval.ms", "100",
          "group.consumer.assignment.interval.ms", "0",
          "group.streams.initial.rebalance.delay.ms", "0",
          "log.retention.check.interval.ms", "200",
          "log.cleaner.backoff.ms", "200");

  /** With these ACLs, a resource is open to all until a test says otherwise. */
  private static final Map<String, String> SHARE_SETTINGS =
      Map.of(
          "group.share.heartbeat.interval.ms", "100",
          "group.share.min.heartbeat.interval.ms", "100",
          "group.share.assignment.interval.ms", "0",
          "group.share.min.record.lock.duration.ms", "1000",
          "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
          "allow.everyone.if.no.acl.found", "true");

  private final Map<String, String> settings = new HashMap<>(BROKER_SETTINGS);
  private final Rig rig = new Rig();
  private final BiFunction<Rig, Map<String, String>, String> startBroker;
  private final Clients clients;
  private String bootstrapServers;
  private Admin admin;

  private ContractTarget(
      BiFunction<Rig, Map<String, String>, String> startBroker, Clients clients) {
    this.startBroker = startBroker;
    this.clients = clients;
  }

  static ContractTarget apacheKafka(Clients clients) {
    return new ContractTarget(
        (rig, settings) -> ApacheKafka.launch(rig, settings).awaitReady().bootstrapServers(),
        clients);
  }

  static ContractTarget penstock(Clients clients) {
    return new ContractTarget(
        (rig, settings) -> {
          BrokerProcess broker = rig.broker();
          settings.forEach(broker::set);
          return broker.start().bootstrapServers();
        },
        clients);
  }

  /** Sets the broker up for the {@link ShareContract}. */
  ContractTarget forShareGroups() {
    settings.putAll(SHARE_SETTINGS);
    return this;
  }

  Admin admin() {
    return admin;
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    bootstrapServers = startBroker.apply(rig, settings);
    admin = rig.admin(bootstrapServers);
    // Creates the offsets topic and waits until it is loaded, so that no test need retry for that.
    for (int i = 0; i < 4; i++) {
      Fixture.get(admin.listConsumerGroupOffsets("warm-up-" + i).all());
    }
  }

  @Override
  public void afterAll(ExtensionContext context) {
    rig.afterAll(context);
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Fixture.class;
  }

  @Override
  public Fixture resolveParameter(ParameterContext parameter, ExtensionContext context) {
    Fixture fixture =
        new Fixture(context.getRequiredTestMethod().getName(), bootstrapServers, admin, clients);
    // The store closes it when the test ends.
    context.getStore(ExtensionContext.Namespace.GLOBAL).put(fixture, fixture);
    return fixture;
  }
}
