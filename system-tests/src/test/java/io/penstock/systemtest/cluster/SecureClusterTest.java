package io.penstock.systemtest.cluster;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's secure cluster: SCRAM over TLS between brokers, and mutual TLS for the metadata. */
class SecureClusterTest {
  static final String PASSWORD = "test-secret";
  private static final String LOGIN =
      "%s required username=\"admin\" password=\"%s\";"
          .formatted(ScramLoginModule.class.getName(), PASSWORD);

  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void formsReplicatesAndFailsOver() throws Exception {
    Path keys = newKeyStore(rig);
    Map<String, String> trust =
        Map.of(
            "ssl.truststore.type",
            "PKCS12",
            "ssl.truststore.location",
            keys.toString(),
            "ssl.truststore.password",
            PASSWORD);
    EmbeddedCluster cluster =
        new EmbeddedCluster(rig)
            .protocol("SASL_SSL")
            .set("transports", "tcp")
            .set("listener.security.protocol.map", "CONTROLLER:SSL")
            .set("ssl.keystore.type", "PKCS12")
            .set("ssl.keystore.location", keys)
            .set("ssl.keystore.password", PASSWORD)
            .set("sasl.scram.first.user", "admin")
            .set("sasl.scram.first.password", PASSWORD)
            .set("inter.broker.listener.name", "SASL_SSL")
            .set("sasl.mechanism.inter.broker.protocol", "SCRAM-SHA-512")
            .set("listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config", LOGIN)
            .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
            .set("super.users", "User:admin");
    trust.forEach(cluster::set);
    cluster.voters(1, 2, 3).start(1, 2, 3);

    Map<String, Object> settings = cluster.clientSettings();
    settings.putAll(trust);
    settings.put("security.protocol", "SASL_SSL");
    settings.put("sasl.mechanism", "SCRAM-SHA-512");
    settings.put("sasl.jaas.config", LOGIN);
    Operator operator = rig.own(new Operator(settings));
    operator.create(Workload.topic());
    commitOnEveryBroker(operator, settings);
    try (Workload workload = new Workload(operator, settings)) {
      workload.awaitProgress();
      int leader = operator.quorum().leaderId();
      cluster.stop(leader);
      workload.awaitProgress();
      cluster.start(leader);
      workload.finish();
      cluster.close();
      workload.check(cluster.folders(1, 2, 3));
    }
  }

  /** Leaders and the coordinator log in to each other, to verify batches and to write markers. */
  private static void commitOnEveryBroker(Operator operator, Map<String, Object> settings)
      throws Exception {
    operator.create(new NewTopic("spread", Map.of(0, List.of(1), 1, List.of(2), 2, List.of(3))));
    Map<String, Object> own = new HashMap<>(settings);
    own.put("transactional.id", "secure");
    try (var producer = new KafkaProducer<>(own, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      for (int partition = 0; partition < 3; partition++) {
        producer.send(new ProducerRecord<>("spread", partition, null, "value")).get();
      }
      producer.commitTransaction();
    }
    Machine.await("the markers")
        .until(
            () ->
                operator
                    .admin()
                    .describeTransactions(List.of("secure"))
                    .description("secure")
                    .get()
                    .state(),
            TransactionState.COMPLETE_COMMIT::equals);
  }

  /** One self-signed certificate, which every broker presents and trusts. */
  static Path newKeyStore(Rig rig) {
    Path store = rig.newFolder("keys").resolve("broker.p12");
    rig.program(Path.of(System.getProperty("java.home"), "bin", "keytool").toString())
        .arguments("-genkeypair", "-keyalg", "EC", "-dname", "CN=broker")
        .arguments("-ext", "san=ip:" + Machine.address())
        .arguments("-keystore", store.toString(), "-storepass", PASSWORD)
        .run();
    return store;
  }
}
