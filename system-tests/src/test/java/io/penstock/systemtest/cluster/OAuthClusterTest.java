package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.OAuthProvider;
import io.penstock.systemtest.harness.Rig;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Followers, clients and the command all log in by OAuth, and outlive their first tokens. */
@Tag("long") // It waits for tokens to expire.
class OAuthClusterTest {
  private static final int TOKEN_SECONDS = 12;

  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void noSendFailsWhileTokensExpireAndABrokerRestarts() throws Exception {
    OAuthProvider provider = rig.own(new OAuthProvider());
    provider.limit("broker", TOKEN_SECONDS);
    provider.limit("ann", TOKEN_SECONDS);
    var cluster = new EmbeddedCluster(rig).set("listener.security.protocol.map", "CONTROLLER:SSL");
    Path keys = SecureClusterTest.newKeyStore(rig);
    for (String store : List.of("ssl.keystore.", "ssl.truststore.")) {
      cluster.set(store + "location", keys).set(store + "password", SecureClusterTest.PASSWORD);
    }
    provider.brokerSettings().forEach(cluster::set);
    cluster
        .protocol("SASL_PLAINTEXT")
        .set("sasl.enabled.mechanisms", "OAUTHBEARER")
        .set("sasl.oauthbearer.token.endpoint.url", provider.url("token"))
        .set("sasl.oauthbearer.client.credentials.client.id", "broker")
        .set("sasl.oauthbearer.client.credentials.client.secret", OAuthProvider.SECRET)
        .voters(1, 2, 3)
        .start(1, 2, 3);
    Map<String, Object> settings = provider.clientSettings(cluster.bootstrapServers(), "ann");
    // With such brief tokens, the default would leave little time on a busy machine.
    settings.put("sasl.login.refresh.window.factor", "0.5");
    Operator operator = rig.own(new Operator(settings));
    operator.create(Workload.topic());

    try (Workload workload = new Workload(operator, settings)) {
      Machine.await("the first tokens to expire").until(() -> provider.issued("broker") >= 3);
      workload.awaitProgress();
      assertThat(workload.readTransports()).containsExactly(Transport.SHM);
      cluster.stop(1);
      workload.awaitProgress();
      cluster.start(1);
      workload.finish();

      assertThat(command(provider, cluster, "topics", "list")).contains(Workload.TOPIC);
      assertThat(command(provider, cluster, "connections")).contains("User:broker");
      cluster.close();
      workload.check(cluster.folders(1, 2, 3));
    }
  }

  private static String command(OAuthProvider provider, EmbeddedCluster cluster, String... words) {
    Launch command = rig.cli(words).jvmOptions(provider.jvmOption());
    provider
        .clientSettings(cluster.bootstrapServers(), "operator")
        .forEach((key, value) -> command.arguments("-X", key + "=" + value));
    return command.run().stdout();
  }
}
