package io.penstock.broker.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.Broker;
import io.penstock.broker.BrokerSettings;
import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.Settings;
import io.penstock.broker.network.Listeners;
import io.penstock.broker.security.Security;
import io.penstock.broker.security.TestCertificate;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.Resource;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The metadata port is no weaker than the client listeners, or the broker does not start. */
class MetadataPortTest {
  private static final String AUTHORIZER =
      "org.apache.kafka.metadata.authorizer.StandardAuthorizer";

  private static TestCertificate broker;
  private static TestCertificate client;

  private final Map<String, String> settings = new HashMap<>();
  private HostPort address;

  @BeforeAll
  static void makeCertificates(@TempDir Path keys) throws Exception {
    broker = TestCertificate.create(keys, "broker");
    client = TestCertificate.create(keys, "client");
  }

  @BeforeEach
  void describeAVoter(@TempDir Path folder) {
    address = new HostPort("127.0.0.1", new TestCluster(folder).port(1));
    settings.putAll(keysOf(broker));
    settings.put("log.dirs", folder.toString());
    settings.put("transports", "tcp");
    settings.put("listeners", "PLAINTEXT://127.0.0.1:0");
    settings.put("controller.quorum.voters", "1@" + address);
    settings.put("sasl.enabled.mechanisms", "PLAIN");
    settings.put(
        "sasl.jaas.config",
        "org.apache.kafka.common.security.plain.PlainLoginModule required"
            + " username=\"a\" password=\"b\" user_a=\"b\";");
  }

  @ParameterizedTest
  @ValueSource(strings = {"SSL", "SASL_PLAINTEXT", "SASL_SSL"})
  void plainTextIsRefusedBesideASecuredListener(String protocol) {
    settings.put("listeners", "PLAINTEXT://127.0.0.1:0," + protocol + "://127.0.0.1:0");

    assertRefused(
        "listener " + protocol,
        "CONTROLLER:SSL in listener.security.protocol.map",
        "listener.name.controller.ssl.truststore.location");
  }

  @Test
  void plainTextIsRefusedUnderAcls() {
    settings.put("authorizer.class.name", AUTHORIZER);

    assertRefused("ACLs are on", "CONTROLLER:SSL");
  }

  @Test
  void aBrokerThatStandsAloneHasNoPortToSecure() {
    settings.remove("controller.quorum.voters");
    settings.put("listeners", "SASL_SSL://127.0.0.1:0");

    assertThat(security(settings).quorumTls()).isEmpty();
  }

  @Test
  void aTrustStoreThatIsNotThePortsOwnDoesNotReplaceALogin() {
    settings.put("listeners", "SASL_SSL://127.0.0.1:0");
    settings.put("listener.security.protocol.map", "CONTROLLER:SSL");
    assertRefused("Add User:CN=broker", "super.users");

    settings.put("listener.name.controller.ssl.truststore.certificates", bothCertificates());
    assertThat(security(settings).quorumTls()).isPresent();

    settings.put("authorizer.class.name", AUTHORIZER);
    assertRefused("Add User:CN=broker", "super.users");
  }

  @Test
  void aSettingForAMisspeltListenerIsRefused() {
    settings.put("listener.name.controler.ssl.client.auth", "required");

    assertRefused("listener.name.controler.ssl.client.auth names none of the listeners");
  }

  @Test
  void aPortNamedSslSpeaksOnlyTheTlsThatIsAllowed() {
    settings.put("controller.listener.names", "SSL");
    settings.put("ssl.enabled.protocols", "TLSv1.3");
    try (var _ = Broker.start(settings)) {
      assertThatThrownBy(() -> greet(null)).hasMessageContaining("No answer");
      assertThatThrownBy(() -> greet(tlsOf(client, "TLSv1.2"))).hasMessageContaining("No answer");
      assertThat(greet(tlsOf(client, "TLSv1.3")).sender().id()).isEqualTo(1);
    }
  }

  @Test
  void underAclsATrustedCertificateAlsoNeedsClusterAction() throws Exception {
    settings.put("listener.security.protocol.map", "CONTROLLER:SSL");
    settings.put("authorizer.class.name", AUTHORIZER);
    settings.put("ssl.principal.mapping.rules", "RULE:^CN=(.*)$/$1/");
    settings.put("super.users", "User:broker;User:ANONYMOUS");
    QuorumTls asClient = tlsOf(client, "TLSv1.3");
    var acl =
        new AclBinding(
            new ResourcePattern(ResourceType.CLUSTER, Resource.CLUSTER_NAME, PatternType.LITERAL),
            new AccessControlEntry(
                "User:client", "127.0.0.1", AclOperation.CLUSTER_ACTION, AclPermissionType.ALLOW));
    try (Broker running = Broker.start(settings);
        Admin admin = Admin.create(Map.of("bootstrap.servers", running.bootstrapServers()))) {
      assertThat(greet(tlsOf(broker, "TLSv1.3")).sender().id()).isEqualTo(1);
      assertThatThrownBy(() -> greet(asClient)).hasMessageContaining("PERMISSION_DENIED");

      admin.createAcls(List.of(acl)).all().get();
      assertThat(greet(asClient).sender().id()).isEqualTo(1);

      admin.deleteAcls(List.of(acl.toFilter())).all().get();
      assertThatThrownBy(() -> greet(asClient)).hasMessageContaining("PERMISSION_DENIED");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void aPeerThatIsNoLongerTrustedCannotResumeItsSession(String protocol, @TempDir Path keys)
      throws Exception {
    Path trusted = Files.writeString(keys.resolve("trusted.pem"), bothCertificates());
    settings.remove("ssl.truststore.certificates");
    settings.put("ssl.truststore.location", trusted.toString());
    settings.put("listener.security.protocol.map", "CONTROLLER:SSL");
    QuorumTls peer = tlsOf(client, protocol);
    SSLContext sessions = SSLContext.getInstance(protocol);
    sessions.init(
        new KeyManager[] {peer.keyManager()}, new TrustManager[] {peer.trustManager()}, null);
    try (Broker running = Broker.start(settings);
        Admin admin = Admin.create(Map.of("bootstrap.servers", running.bootstrapServers()))) {
      assertThat(isGreeted(sessions)).isTrue();
      assertThat(isGreeted(sessions)).isTrue();

      Files.writeString(trusted, broker.certificatePem());
      var self = new ConfigResource(ConfigResource.Type.BROKER, "1");
      admin.incrementalAlterConfigs(Map.of(self, List.of())).all().get();

      assertThat(isGreeted(sessions)).isFalse();
    }
  }

  /** Whether the port begins HTTP/2 with a client that, like most, resumes a session if it can. */
  private boolean isGreeted(SSLContext sessions) throws IOException {
    try (var socket =
        (SSLSocket) sessions.getSocketFactory().createSocket(address.host(), address.port())) {
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setApplicationProtocols(new String[] {"h2"});
      socket.setSSLParameters(parameters);
      socket.setSoTimeout(30_000);
      return socket.getInputStream().read() >= 0;
    } catch (SSLException | SocketException _) {
      return false;
    }
  }

  private void assertRefused(String... advice) {
    assertThatThrownBy(() -> Broker.start(settings).close())
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll(advice);
  }

  private PeerReply greet(QuorumTls tls) {
    try (PeerPort port = new PeerPort(tls)) {
      byte[] hello = PeerCall.encode(Uuid.ZERO_UUID, new PeerCall.Hello());
      return TestCluster.get(port.call(address, hello, TimeUnit.SECONDS.toNanos(30)));
    }
  }

  private QuorumTls tlsOf(TestCertificate certificate, String protocol) {
    Map<String, String> peer = new HashMap<>(keysOf(certificate));
    peer.put("controller.quorum.voters", "1@" + address);
    peer.put("listener.security.protocol.map", "CONTROLLER:SSL");
    peer.put("ssl.enabled.protocols", protocol);
    return security(peer).quorumTls().orElseThrow();
  }

  private static Security security(Map<String, String> values) {
    Settings checked = BrokerSettings.of(values);
    return new Security(checked, Listeners.from(checked));
  }

  private static Map<String, String> keysOf(TestCertificate certificate) {
    return Map.of(
        "ssl.keystore.type", "PEM",
        "ssl.keystore.key", certificate.keyPem(),
        "ssl.keystore.certificate.chain", certificate.certificatePem(),
        "ssl.truststore.type", "PEM",
        "ssl.truststore.certificates", bothCertificates());
  }

  private static String bothCertificates() {
    return broker.certificatePem() + client.certificatePem();
  }
}
