package io.penstock.systemtest.harness;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.ClusterSettings;
import io.penstock.client.Transport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Node;

/** Broker processes that form one cluster. Their ids count from 1, and the founders all vote. */
public final class Cluster {
  /** Twice the default: tests share two cores with other tests, and with JVMs that are starting. */
  public static final int SESSION_TIMEOUT_MS = 3000;

  private static final String SESSION_TIMEOUT = "broker.session.timeout.ms";

  private final Rig rig;
  private final List<BrokerProcess> brokers = new ArrayList<>();
  private final List<Integer> quorumPorts = new ArrayList<>();
  private final int voters;

  Cluster(Rig rig, int voters) {
    this.rig = rig;
    this.voters = voters;
    for (int id = 1; id <= voters; id++) {
      brokers.add(rig.broker(id).set(SESSION_TIMEOUT, SESSION_TIMEOUT_MS));
      quorumPorts.add(Machine.freePort());
    }
  }

  /** Configures every broker there is so far. */
  public Cluster each(Consumer<BrokerProcess> action) {
    brokers.forEach(action);
    return this;
  }

  public Cluster set(String key, Object value) {
    return each(broker -> broker.set(key, value));
  }

  /** For a test of the timeouts that users get. */
  public Cluster withDefaultTimeouts() {
    return set(SESSION_TIMEOUT, Settings.of(Map.of()).get(ClusterSettings.SESSION_TIMEOUT_MS));
  }

  /** Starts, all at once, every broker that is not running, and waits for them. */
  public Cluster start() {
    for (BrokerProcess broker : brokers) {
      if (!broker.isAlive()) {
        broker.set("controller.quorum.voters", quorum()).launch();
      }
    }
    return each(BrokerProcess::awaitReady);
  }

  /** Adds a broker with no vote, not yet started. */
  public BrokerProcess addBroker() {
    BrokerProcess broker = rig.broker(brokers.size() + 1).set("controller.quorum.voters", quorum());
    brokers.add(broker.set(SESSION_TIMEOUT, SESSION_TIMEOUT_MS));
    quorumPorts.add(Machine.freePort());
    return broker.set("controller.listener", broker.host() + ":" + quorumPort(broker.id()));
  }

  public BrokerProcess broker(int id) {
    return brokers.get(id - 1);
  }

  public List<BrokerProcess> brokers() {
    return List.copyOf(brokers);
  }

  public int quorumPort(int id) {
    return quorumPorts.get(id - 1);
  }

  public String bootstrapServers() {
    return brokers.stream().map(BrokerProcess::bootstrapServers).collect(Collectors.joining(","));
  }

  /** Settings for any client, in a map of the caller's own. */
  public Map<String, Object> clientSettings() {
    return new HashMap<>(Map.of("bootstrap.servers", bootstrapServers()));
  }

  public Map<String, Object> clientSettings(Transport transport) {
    Map<String, Object> client = clientSettings();
    client.put("penstock.transport", transport.toString());
    return client;
  }

  /** A new admin client, closed with the test. */
  public Admin admin() {
    return rig.admin(bootstrapServers());
  }

  public void createTopic(String name, int partitions, int replicas, Map<String, String> configs) {
    rig.createTopic(
        bootstrapServers(), new NewTopic(name, partitions, (short) replicas).configs(configs));
  }

  /** Waits until a running broker leads the partition. */
  public BrokerProcess awaitLeader(Admin admin, String topic, int partition) {
    Node leader =
        Machine.await("a leader of " + topic + "-" + partition)
            .ignoreExceptions()
            .until(
                () -> {
                  var topics = admin.describeTopics(List.of(topic)).allTopicNames().get();
                  return topics.get(topic).partitions().get(partition).leader();
                },
                node -> node != null && !node.isEmpty() && broker(node.id()).isAlive());
    return broker(leader.id());
  }

  /** A {@code penstock} command aimed at this cluster. */
  public Launch cli(String... arguments) {
    return rig.cli(arguments).arguments("--bootstrap-server", bootstrapServers());
  }

  private String quorum() {
    return brokers.stream()
        .limit(voters)
        .map(broker -> broker.id() + "@" + broker.host() + ":" + quorumPort(broker.id()))
        .collect(Collectors.joining(","));
  }
}
