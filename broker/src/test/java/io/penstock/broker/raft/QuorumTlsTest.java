package io.penstock.broker.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.security.TestCertificate;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class QuorumTlsTest {
  @TempDir Path root;

  @Test
  void onlyABrokerWithATrustedCertificateGetsAnAnswer() throws Exception {
    QuorumTls trusted = tls("broker");
    QuorumTls stranger = tls(tls("stranger").keyManager(), trusted.trustManager());
    try (TestCluster cluster = new TestCluster(root)) {
      cluster.tls = trusted;
      cluster.start(List.of(1, 2), 1, 2);
      HostPort address = new HostPort("127.0.0.1", cluster.port(1));

      assertThat(greet(address, trusted).sender().id()).isEqualTo(1);
      assertThatThrownBy(() -> greet(address, stranger)).hasMessageContaining("No answer");
      assertThatThrownBy(() -> greet(address, null)).hasMessageContaining("No answer");
    }
  }

  private static PeerReply greet(HostPort address, QuorumTls tls) {
    try (PeerPort port = new PeerPort(tls)) {
      return TestCluster.get(
          port.call(
              address,
              PeerCall.encode(Uuid.ZERO_UUID, new PeerCall.Hello()),
              TimeUnit.SECONDS.toNanos(30)));
    }
  }

  private QuorumTls tls(String name) throws Exception {
    char[] password = TestCertificate.PASSWORD.toCharArray();
    KeyStore store =
        KeyStore.getInstance(TestCertificate.create(root, name).store().toFile(), password);
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, password);
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    return tls(keys.getKeyManagers()[0], trust.getTrustManagers()[0]);
  }

  private static QuorumTls tls(KeyManager keys, TrustManager trust) {
    return new QuorumTls(keys, trust, List.of(), List.of(), (_, _) -> true);
  }
}
