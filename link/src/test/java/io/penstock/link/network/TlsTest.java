package io.penstock.link.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who is let in over TLS, and what the client says when one side is not. */
@ParameterizedClass
@ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
class TlsTest {
  private final HandBroker broker;
  private Network network;

  TlsTest(String protocol) throws IOException {
    broker = new HandBroker(protocol);
  }

  @AfterEach
  void close() throws IOException {
    network.close();
    broker.close();
  }

  private CompletableFuture<BrokerConnection> connect(String host, Map<String, ?> settings)
      throws IOException {
    network = broker.client(settings);
    var connecting = network.connect(new Node(1, host, broker.node().port()));
    broker.accept();
    return connecting;
  }

  private void assertRefused(CompletableFuture<BrokerConnection> connecting, String why) {
    assertThatThrownBy(broker::read).isInstanceOf(IOException.class);
    assertThatThrownBy(connecting::get)
        .hasCauseInstanceOf(SslAuthenticationException.class)
        .hasMessageContaining(why);
  }

  @Test
  void aCertificateForAnotherHostIsRefused() throws Exception {
    assertRefused(connect("localhost", Map.of()), "localhost found");
  }

  @Test
  void theHostCheckCanBeTurnedOff() throws Exception {
    var connecting = connect("localhost", Map.of("ssl.endpoint.identification.algorithm", ""));
    broker.answerVersions();
    assertThat(connecting.get().isPenstock()).isTrue();
  }

  @Test
  void anUntrustedCertificateIsRefused() throws Exception {
    Map<String, String> jdkTrust = new HashMap<>(Map.of("ssl.truststore.type", "JKS"));
    jdkTrust.put("ssl.truststore.certificates", null);
    assertRefused(connect("127.0.0.1", jdkTrust), "PKIX");
  }

  @Test
  void aClientWithoutTheCertificateThatIsAskedForLearnsWhy() throws Exception {
    var connecting = connect("127.0.0.1", Map.of());
    broker.tls().setNeedClientAuth(true);
    assertRefused(connecting, "Received fatal alert");
  }

  @ParameterizedTest
  @ValueSource(strings = {"JKS", "PKCS12", "PEM", "PEM in the settings"})
  void keysAndTrustComeInEveryForm(String form, @TempDir Path folder) throws Exception {
    Path file = folder.resolve("store");
    Map<String, String> settings = new HashMap<>();
    if (form.equals("PEM in the settings")) {
      settings.put("ssl.keystore.type", "PEM");
      settings.put("ssl.keystore.key", LoopbackKeys.keyPem());
      settings.put("ssl.keystore.certificate.chain", LoopbackKeys.certificatePem());
    } else {
      boolean pem = form.equals("PEM");
      if (pem) {
        Files.writeString(file, LoopbackKeys.keyPem() + LoopbackKeys.certificatePem());
      } else {
        LoopbackKeys.store(file, form);
      }
      settings.put("ssl.truststore.certificates", null);
      for (String store : new String[] {"ssl.keystore", "ssl.truststore"}) {
        settings.put(store + ".type", form);
        settings.put(store + ".location", file.toString());
        settings.put(store + ".password", pem ? null : LoopbackKeys.PASSWORD);
      }
    }
    var connecting = connect("127.0.0.1", settings);
    broker.tls().setNeedClientAuth(true);
    broker.answerVersions();
    assertThat(connecting.get().isPenstock()).isTrue();
    assertThat(broker.tls().getSession().getPeerPrincipal().getName()).isEqualTo("CN=test");
  }

  /** On TLS 1.3 a second handshake is a key update. */
  @Test
  void requestsGoOnAcrossNewKeys() throws Exception {
    network = broker.client(Map.of());
    BrokerConnection connection = broker.greet(network);
    byte[] body = new byte[100_000];
    new Random(1).nextBytes(body);
    for (int round = 0; round < 5; round++) {
      broker.tls().startHandshake();
      var reply = connection.send(BrokerConnection.CONTROL_API_KEY, 0, ByteBuffer.wrap(body));
      HandBroker.Request request = broker.read();
      broker.reply(request.id(), request.body());
      assertThat(reply.get().mismatch(ByteBuffer.wrap(body))).isEqualTo(-1);
    }
  }

  @Test
  void aPeerThatClosesInMidHandshakeMayBeTriedAgain() throws Exception {
    var connecting = connect("127.0.0.1", Map.of());
    broker.vanish(false);
    assertThatThrownBy(connecting::get).hasCauseInstanceOf(NetworkException.class);
  }

  @Test
  void aPeerThatSpeaksInTheClearIsNamed() throws Exception {
    network = broker.client(Map.of());
    try (var plain = new HandBroker(HandBroker.PLAINTEXT)) {
      var connecting = network.connect(plain.node());
      plain.accept();
      plain.write("HTTP/1.1 400 Bad Request\r\n".getBytes(UTF_8));
      assertThatThrownBy(connecting::get)
          .hasCauseInstanceOf(SslAuthenticationException.class)
          .hasMessageContaining("does not speak TLS");
    }
  }
}
