package io.penstock.link.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.link.config.ClientSettings;
import java.util.Map;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScramTest {
  // The example exchange of RFC 7677.
  private static final String CLIENT_NONCE = "rOprNGfwEbeRWgbNEkqO";
  private static final String NONCE = "r=" + CLIENT_NONCE + "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
  private static final String SALT = ",s=W22ZaJ0SNY7soEsUEjb6gQ==";

  private final Scram.Exchange exchange =
      new Scram("SCRAM-SHA-256", new Credentials("user", new Password("pencil")))
      .new Exchange(CLIENT_NONCE);

  @Test
  void provesThePasswordAndChecksTheBrokersProof() {
    assertThat(exchange.clientFirst()).isEqualTo("n,,n=user,r=" + CLIENT_NONCE);
    assertThat(exchange.clientFinal(NONCE + SALT + ",i=4096"))
        .isEqualTo("c=biws," + NONCE + ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
    exchange.verify("v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
    assertThatThrownBy(() -> exchange.verify("v=AAAA"))
        .isInstanceOf(SaslAuthenticationException.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {NONCE + SALT + ",i=1", "r=other" + SALT + ",i=4096", "e=unknown-user"})
  void refusesAWeakOrForeignChallenge(String challenge) {
    assertThatThrownBy(() -> exchange.clientFinal(challenge))
        .isInstanceOf(SaslAuthenticationException.class);
  }

  @Test
  void readsCredentialsAsJaasWritesThem() {
    String entry = "a.b.LoginModule required username=al_1 password = \"p=\\\"w;\";";
    var settings =
        new ClientSettings(Map.of("bootstrap.servers", "b:1", "sasl.jaas.config", entry));
    assertThat(Credentials.of(settings)).isEqualTo(new Credentials("al_1", new Password("p=\"w;")));
  }
}
