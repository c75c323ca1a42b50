package io.penstock.broker.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.metadata.ScramCredential;
import java.security.GeneralSecurityException;
import java.util.Map;
import javax.security.sasl.SaslException;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.security.scram.internals.ScramFormatter;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ClientFinalMessage;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ClientFirstMessage;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ServerFirstMessage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScramExchangeTest {
  private static final byte[] SALT = {1, 2, 3};
  private static final byte[] OPENING = "n,,n=ann,r=mine".getBytes(UTF_8);
  private static final byte[] SALTED_PASSWORD = {4, 5, 6};

  private final ScramFormatter formatter = ScramUsers.formatter(ScramMechanism.SCRAM_SHA_256);
  private final ScramCredential ann =
      ScramUsers.credentialOf(
          new ScramCredential.Key("ann", ScramMechanism.SCRAM_SHA_256),
          4096,
          SALT,
          SALTED_PASSWORD);
  private final ScramExchange exchange = newExchange();

  @ParameterizedTest
  @ValueSource(strings = {"", "mine"})
  void theClientsNonceMayComeOnceOrTwice(String prefix) throws Exception {
    exchange.evaluateResponse(answer(exchange, prefix, SALTED_PASSWORD));

    assertThat(exchange.getAuthorizationID()).isEqualTo("ann");
  }

  @Test
  void anyOtherNonceIsRefused() throws Exception {
    assertRefused(answer(exchange, "other", SALTED_PASSWORD));
  }

  @Test
  void aWrongPasswordIsRefused() throws Exception {
    assertRefused(answer(exchange, "mine", new byte[] {7}));
  }

  @Test
  void anAnswerFromAnotherLoginIsRefused() throws Exception {
    byte[] overheard = answer(newExchange(), "mine", SALTED_PASSWORD);
    exchange.evaluateResponse(OPENING);

    assertRefused(overheard);
  }

  @ParameterizedTest
  @ValueSource(strings = {"n,,n=bob,r=x", "n,a=admin,n=ann,r=x", "n,,n=ann,r=x,tokenauth=true", ""})
  void aBadOpeningIsRefused(String opening) {
    assertRefused(opening.getBytes(UTF_8));
  }

  private void assertRefused(byte[] message) {
    assertThatThrownBy(() -> exchange.evaluateResponse(message)).isInstanceOf(SaslException.class);
    assertThat(exchange.isComplete()).isFalse();
  }

  private ScramExchange newExchange() {
    return new ScramExchange("SCRAM-SHA-256", formatter, Map.of("ann", ann)::get);
  }

  private byte[] answer(ScramExchange server, String noncePrefix, byte[] saltedPassword)
      throws SaslException, GeneralSecurityException {
    var challenge = new ServerFirstMessage(server.evaluateResponse(OPENING));
    var answer = new ClientFinalMessage("n,,".getBytes(UTF_8), noncePrefix + challenge.nonce());
    answer.proof(
        formatter.clientProof(saltedPassword, new ClientFirstMessage(OPENING), challenge, answer));
    return answer.toBytes();
  }
}
