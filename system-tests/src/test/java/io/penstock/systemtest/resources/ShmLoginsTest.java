package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.wire.SessionApis;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.OAuthProvider;
import io.penstock.systemtest.onesided.Payloads;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.junit.jupiter.api.Test;

/** The scenarios on shm, and what is the same on every transport. */
class ShmLoginsTest extends LoginScenarios {
  ShmLoginsTest() {
    super(Transport.SHM, 2);
  }

  @Test
  void aRenewalCanChangeNeitherUserNorMechanism() {
    BrokerConnection otherUser = connect();
    BrokerConnection otherMechanism = connect();

    assertThatThrownBy(() -> logIn(otherUser, "bob", 3600))
        .hasCauseInstanceOf(SaslAuthenticationException.class)
        .hasMessageContaining("Cannot change principals");
    assertThatThrownBy(otherMechanism.call(SessionApis.saslHandshake("PLAIN"))::join)
        .hasMessageContaining("refused SASL mechanism PLAIN");

    assertThat(otherUser.closed()).succeedsWithin(Machine.patience());
    assertThat(otherMechanism.closed()).succeedsWithin(Machine.patience());
  }

  @Test
  void aRefusedTokenFailsTheClientAndTheBrokerSaysWhy() {
    provider.limit("stale", -60);
    var client =
        rig.own(new PenstockClient(provider.clientSettings(broker.bootstrapServers(), "stale")));

    assertThatThrownBy(
            () -> Payloads.write(client.openWriter(new TopicPartition("t", 0)), 0, 1, 10))
        .isInstanceOf(SaslAuthenticationException.class)
        .hasMessageContaining("invalid_token");
    Machine.await("the reason").until(() -> broker.log().contains("its OAuth token has expired"));
  }

  @Test
  void aWrongSecretFailsTheConstructor() {
    Map<String, Object> settings = annsSettings();
    settings.compute(
        "sasl.jaas.config", (key, line) -> line.toString().replace(OAuthProvider.SECRET, "wrong"));

    assertThatThrownBy(() -> new PenstockClient(settings))
        .isInstanceOf(KafkaException.class)
        .hasMessageContainingAll("Cannot get an OAuth token", "invalid_client");
  }
}
