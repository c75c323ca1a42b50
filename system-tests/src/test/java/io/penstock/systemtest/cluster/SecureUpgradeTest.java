package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Release;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Map;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's steps for upgrading a cluster with TLS, SASL and ACLs, taken under load. */
class SecureUpgradeTest {
  private static final String PASSWORD = "test-secret";
  private static final String PROTOCOL_MAP = "listener.security.protocol.map";
  private static final String LOGIN =
      "%s required username=\"admin\" password=\"%s\";"
          .formatted(ScramLoginModule.class.getName(), PASSWORD);

  @RegisterExtension static final Rig rig = new Rig();

  private Cluster cluster;
  private Operator operator;
  private Workload workload;

  @BeforeEach
  void planAnOldCluster() throws IOException {
    Release release = Release.build(rig);
    cluster = rig.cluster(3).each(broker -> broker.release(release));
  }

  @Test
  void aMetadataPortInPlainTextIsSwitchedOnAllBrokersAtOnce() throws Exception {
    startUnderLoad();

    BrokerProcess first = cluster.broker(1);
    first.stop();
    assertThat(first.release(null).launch().process().awaitExit()).isNotZero();
    assertThat(first.process().stderr()).contains("CONTROLLER:SSL", "super.users");

    cluster.broker(2).stop();
    cluster.broker(3).stop();
    cluster.set(PROTOCOL_MAP, "CONTROLLER:SSL").each(SecureUpgradeTest::upgrade).start();
    workload.awaitProgress();
    checkHistory();
  }

  @Test
  @EnabledIfSystemProperty(named = "upgrade.from", matches = ".+", disabledReason = "Slow")
  void withMutualTlsThereBrokersAreUpgradedOneAtATime() throws Exception {
    cluster.set(PROTOCOL_MAP, "CONTROLLER:SSL");
    startUnderLoad();

    for (BrokerProcess broker : cluster.brokers()) {
      broker.stop();
      upgrade(broker);
      broker.start();
      operator.awaitHealthy();
      workload.awaitProgress();
    }
    checkHistory();
  }

  private static void upgrade(BrokerProcess broker) {
    broker.release(null);
    broker.set("super.users", "User:admin;User:CN=broker1;User:CN=broker2;User:CN=broker3");
  }

  private void startUnderLoad() throws Exception {
    Map<String, Object> settings = secure();
    cluster.start();
    operator = rig.own(new Operator(settings));
    operator.create(Workload.topic());
    workload = rig.own(new Workload(operator, settings));
    workload.awaitProgress();
  }

  private void checkHistory() {
    workload.finish();
    cluster.each(BrokerProcess::kill);
    workload.check(cluster.brokers().stream().map(BrokerProcess::dataFolder).toList());
  }

  /** Turns on SCRAM over TLS and ACLs, with a key for each broker. Returns a client's settings. */
  private Map<String, Object> secure() throws Exception {
    Path folder = rig.newFolder("keys");
    KeyStore trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    for (BrokerProcess broker : cluster.brokers()) {
      String name = "broker" + broker.id();
      Path keys = folder.resolve(name + ".p12");
      rig.program(Path.of(System.getProperty("java.home"), "bin", "keytool").toString())
          .arguments("-genkeypair", "-keyalg", "EC", "-alias", name, "-dname", "CN=" + name)
          .arguments("-ext", "san=ip:" + Machine.address())
          .arguments("-keystore", keys.toString(), "-storepass", PASSWORD)
          .run();
      trusted.setCertificateEntry(
          name, KeyStore.getInstance(keys.toFile(), PASSWORD.toCharArray()).getCertificate(name));
      broker.set("listeners", "SASL_SSL://" + broker.bootstrapServers());
      broker.set("ssl.keystore.location", keys).set("ssl.keystore.password", PASSWORD);
    }
    Path trustStore = folder.resolve("trusted.p12");
    try (OutputStream out = Files.newOutputStream(trustStore)) {
      trusted.store(out, PASSWORD.toCharArray());
    }
    Map<String, Object> trust =
        Map.of(
            "ssl.truststore.location", trustStore.toString(), "ssl.truststore.password", PASSWORD);
    trust.forEach(cluster::set);
    cluster
        .set("transports", "tcp")
        .set("sasl.enabled.mechanisms", "SCRAM-SHA-512")
        .set("sasl.scram.first.user", "admin")
        .set("sasl.scram.first.password", PASSWORD)
        .set("listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config", LOGIN)
        .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
        .set("super.users", "User:admin");

    Map<String, Object> client = cluster.clientSettings();
    client.putAll(trust);
    client.put("security.protocol", "SASL_SSL");
    client.put("sasl.mechanism", "SCRAM-SHA-512");
    client.put("sasl.jaas.config", LOGIN);
    return client;
  }
}
