package io.penstock.broker.security;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.Broker;
import io.penstock.broker.config.HostPort;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A lone broker's certificate, changed through its other listener. */
class CertificatesTest {
  private static final ConfigResource BROKER = new ConfigResource(ConfigResource.Type.BROKER, "1");
  private static final String PREFIX = "listener.name.ssl.ssl.";

  @TempDir static Path keys;
  private static TestCertificate first;
  private static TestCertificate second;

  @TempDir Path folder;
  private Path store;
  private Broker broker;
  private Admin admin;

  @BeforeAll
  static void makeCertificates() throws Exception {
    first = certificate("broker");
    second = certificate("broker");
  }

  @BeforeEach
  void startWithTheFirst() throws Exception {
    store = Files.copy(first.store(), folder.resolve("broker.p12"));
    start();
  }

  @AfterEach
  void stop() {
    admin.close();
    broker.close();
  }

  @Test
  void aBadOneIsRefusedAndTheOldOneServesOn() throws Exception {
    Path garbage = Files.writeString(folder.resolve("garbage.p12"), "not a store");
    assertRefused(location(folder.resolve("missing.p12")), "missing.p12");
    assertRefused(location(garbage), "garbage.p12");
    assertRefused(Map.of("keystore.password", "wrong-secret"), "Failed to load");
    assertRefused(location(certificate("other").store()), "ssl.allow.dn.changes");
    assertRefused(
        location(certificate("broker", "-ext", "san=dns:elsewhere").store()),
        "lacks the names [127.0.0.1]");
    assertRefused(
        location(certificate("broker", "-startdate", "-3d", "-validity", "1").store()),
        "valid only from");
    assertRefused(pem(second.keyPem(), first.certificatePem()), "belong together");
    Files.copy(garbage, store, REPLACE_EXISTING);
    assertRefused(Map.of(), "broker.p12");

    assertThat(describe().entries()).noneMatch(entry -> entry.name().startsWith(PREFIX));
  }

  @Test
  void aStoreThatIsReplacedInPlaceIsReadWhenAsked() throws Exception {
    Files.copy(second.store(), store, REPLACE_EXISTING);
    assertPresents(first);
    alter(location(store));
    assertPresents(second);

    Files.copy(first.store(), store, REPLACE_EXISTING);
    alter(Map.of());
    assertPresents(first);
  }

  @Test
  void aNewOneOutlivesARestartAndItsKeyIsNeverShown() throws Exception {
    Path chain = folder.resolve("chain.properties");
    Files.writeString(
        chain, "pem=" + second.certificatePem().replace("\r", "").replace("\n", "\\n"));
    alter(pem(second.keyPem(), "${file:" + chain + ":pem}"));
    assertPresents(second);

    ConfigEntry key = describe().get(PREFIX + "keystore.key");
    assertThat(key.source()).isEqualTo(ConfigEntry.ConfigSource.DYNAMIC_BROKER_CONFIG);
    assertThat(key.isSensitive()).isTrue();
    assertThat(key.value()).isNull();
    assertThat(key.synonyms()).isNotEmpty().allMatch(synonym -> synonym.value() == null);

    stop();
    start();
    assertPresents(second);

    Files.delete(chain);
    stop();
    start();
    assertPresents(first);
    alter(pem(second.keyPem(), second.certificatePem()));
    assertPresents(second);
  }

  private static TestCertificate certificate(String name, String... options) throws Exception {
    return TestCertificate.create(Files.createTempDirectory(keys, name), name, options);
  }

  private static Map<String, String> location(Path file) {
    return Map.of("keystore.location", file.toString());
  }

  private static Map<String, String> pem(String key, String chain) {
    return Map.of(
        "keystore.type", "PEM",
        "keystore.location", "",
        "keystore.password", "",
        "keystore.key", key,
        "keystore.certificate.chain", chain);
  }

  private void start() {
    Map<String, String> settings = new HashMap<>();
    settings.put("listeners", "PLAINTEXT://127.0.0.1:0,SSL://127.0.0.1:0");
    settings.put("log.dirs", folder.resolve("data").toString());
    settings.put("ssl.keystore.type", "PKCS12");
    settings.put("ssl.keystore.location", store.toString());
    settings.put("ssl.keystore.password", TestCertificate.PASSWORD);
    settings.put("config.providers", "file");
    settings.put("config.providers.file.class", FileConfigProvider.class.getName());
    broker = Broker.start(settings);
    admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()));
  }

  private void alter(Map<String, String> values) throws Exception {
    List<AlterConfigOp> changes =
        values.entrySet().stream()
            .map(each -> new ConfigEntry(PREFIX + each.getKey(), each.getValue()))
            .map(entry -> new AlterConfigOp(entry, OpType.SET))
            .toList();
    admin.incrementalAlterConfigs(Map.of(BROKER, changes)).all().get();
  }

  private Config describe() throws Exception {
    var options = new DescribeConfigsOptions().includeSynonyms(true);
    return admin.describeConfigs(List.of(BROKER), options).all().get().get(BROKER);
  }

  private void assertRefused(Map<String, String> values, String reason) throws Exception {
    assertThatThrownBy(() -> alter(values))
        .hasCauseInstanceOf(InvalidRequestException.class)
        .hasMessageContaining(reason)
        .hasMessageNotContaining("secret");
    assertPresents(first);
  }

  private void assertPresents(TestCertificate expected) throws Exception {
    KeyStore trusted =
        KeyStore.getInstance(expected.store().toFile(), TestCertificate.PASSWORD.toCharArray());
    var trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    HostPort address = HostPort.parse(broker.bootstrapServers("SSL"));
    try (var socket =
        (SSLSocket) context.getSocketFactory().createSocket(address.host(), address.port())) {
      socket.startHandshake();
      Certificate presented = socket.getSession().getPeerCertificates()[0];
      assertThat(presented).isEqualTo(trusted.getCertificate("key"));
    }
  }
}
