package io.penstock.systemtest.cluster;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's change of issuer, on a cluster with mutual TLS everywhere, under load. */
@Tag("long")
class CertificateRotationTest {
  private static final String PASSWORD = "test-secret";

  @RegisterExtension static final Rig rig = new Rig();

  private Path folder;

  @Test
  void noSendFailsAndNothingReliesOnTheOldCertificateAfterwards() throws Exception {
    folder = rig.newFolder("keys");
    Path old = newKeyStore("old", "broker");
    Path renewed = newKeyStore("renewed", "broker");
    Path client = newKeyStore("client", "client");
    Path keys = Files.copy(old, folder.resolve("broker.p12"));
    Path trusted = trust("trusted", client, old);
    EmbeddedCluster cluster =
        new EmbeddedCluster(rig)
            .protocol("SSL")
            .set("listener.security.protocol.map", "CONTROLLER:SSL")
            .set("ssl.client.auth", "required")
            .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
            .set("super.users", "User:CN=broker;User:CN=client");
    stores(keys, trusted).forEach(cluster::set);
    cluster.voters(1, 2, 3).start(1, 2, 3);

    Map<String, Object> settings = cluster.clientSettings();
    settings.putAll(stores(client, trust("both", old, renewed)));
    settings.put("security.protocol", "SSL");
    Operator operator = rig.own(new Operator(settings));
    operator.create(Workload.topic());
    String servers = cluster.bootstrapServers();
    String reload = "configs reload-certificates " + options(settings);
    try (Workload workload = new Workload(operator, settings)) {
      workload.awaitProgress();

      Files.copy(renewed, keys, REPLACE_EXISTING);
      assertThat(Commands.refusal(servers, reload)).contains("trust both", "none has changed");
      Files.copy(old, keys, REPLACE_EXISTING);

      trust("trusted", client, old, renewed);
      Commands.run(servers, reload);
      workload.awaitProgress();

      Files.copy(renewed, keys, REPLACE_EXISTING);
      for (int id = 1; id <= 3; id++) {
        Commands.run(servers, reload + " --broker " + id);
        workload.awaitProgress();
      }

      trust("trusted", client, renewed);
      Commands.run(servers, reload);
      workload.awaitProgress();

      settings.putAll(stores(client, trust("only-renewed", renewed)));
      Commands.run(servers, "configs list " + options(settings));
      // It comes back knowing only the new certificate, and every connection to it and from it is
      // new, on the metadata port too.
      int leader = operator.quorum().leaderId();
      cluster.stop(leader);
      cluster.start(leader);
      workload.awaitProgress();
      workload.finish();
      cluster.close();
      workload.check(cluster.folders(1, 2, 3));
    }
  }

  private static Map<String, String> stores(Path keys, Path trusted) {
    return Map.of(
        "ssl.keystore.type",
        "PKCS12",
        "ssl.keystore.location",
        keys.toString(),
        "ssl.keystore.password",
        PASSWORD,
        "ssl.truststore.type",
        "PEM",
        "ssl.truststore.location",
        trusted.toString());
  }

  private static String options(Map<String, Object> settings) {
    return settings.entrySet().stream()
        .map(entry -> "-X " + entry)
        .collect(Collectors.joining(" "));
  }

  /** Writes a trust store with the certificates of these key stores. */
  private Path trust(String name, Path... keyStores) throws IOException, GeneralSecurityException {
    StringBuilder pem = new StringBuilder();
    for (Path each : keyStores) {
      KeyStore store = KeyStore.getInstance(each.toFile(), PASSWORD.toCharArray());
      pem.append("-----BEGIN CERTIFICATE-----\n")
          .append(Base64.getMimeEncoder().encodeToString(store.getCertificate("key").getEncoded()))
          .append("\n-----END CERTIFICATE-----\n");
    }
    return Files.writeString(folder.resolve(name + ".pem"), pem);
  }

  /** Its certificate is self-signed, and so is its own issuer. */
  private Path newKeyStore(String name, String subject) {
    Path store = folder.resolve(name + ".p12");
    rig.program(Path.of(System.getProperty("java.home"), "bin", "keytool").toString())
        .arguments("-J-XX:TieredStopAtLevel=1", "-genkeypair", "-keyalg", "EC", "-alias", "key")
        // The default curve's handshakes take several times as long.
        .arguments("-groupname", "secp256r1")
        .arguments("-dname", "CN=" + subject, "-ext", "san=ip:" + Machine.address())
        .arguments("-keystore", store.toString(), "-storepass", PASSWORD)
        .run();
    return store;
  }
}
