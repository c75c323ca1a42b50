package io.penstock.link.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Callable;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** One self-signed certificate for 127.0.0.1, in each form that a client can be given. */
final class LoopbackKeys {
  static final String PASSWORD = "store-secret";

  private static final KeyStore KEYS = unchecked(LoopbackKeys::generate);

  private LoopbackKeys() {}

  private static KeyStore generate() throws Exception {
    Path folder = Files.createTempDirectory("keys");
    Path store = folder.resolve("keys.p12");
    Path keytool = Path.of(System.getProperty("java.home"), "bin", "keytool");
    var command = new ArrayList<>(List.of(keytool.toString(), "-keystore", store.toString()));
    String options = "-J-XX:TieredStopAtLevel=1 -genkeypair -keyalg EC -ext san=ip:127.0.0.1";
    command.addAll(List.of(options.split(" ")));
    command.addAll(List.of("-alias", "key", "-storepass", PASSWORD, "-dname", "CN=test"));
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertThat(process.waitFor()).as(output).isZero();
      // Copied, since a PKCS #12 store derives its key anew at each use.
      return copy(KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray()), "JKS");
    } finally {
      Files.deleteIfExists(store);
      Files.delete(folder);
    }
  }

  private static KeyStore copy(KeyStore from, String type) throws Exception {
    char[] password = PASSWORD.toCharArray();
    KeyStore to = KeyStore.getInstance(type);
    to.load(null, null);
    to.setKeyEntry("key", from.getKey("key", password), password, from.getCertificateChain("key"));
    return to;
  }

  /** A new context, with no sessions to resume, that shows the certificate and trusts it. */
  static SSLContext context() {
    return unchecked(
        () -> {
          var keys = KeyManagerFactory.getInstance("SunX509");
          keys.init(KEYS, PASSWORD.toCharArray());
          var trust = TrustManagerFactory.getInstance("PKIX");
          trust.init(KEYS);
          SSLContext context = SSLContext.getInstance("TLS");
          context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
          return context;
        });
  }

  static void store(Path file, String type) throws Exception {
    try (OutputStream out = Files.newOutputStream(file)) {
      copy(KEYS, type).store(out, PASSWORD.toCharArray());
    }
  }

  static String certificatePem() {
    return pem("CERTIFICATE", () -> KEYS.getCertificate("key").getEncoded());
  }

  static String keyPem() {
    return pem("PRIVATE KEY", () -> KEYS.getKey("key", PASSWORD.toCharArray()).getEncoded());
  }

  private static String pem(String label, Callable<byte[]> bytes) {
    return "-----BEGIN %s-----\n%s\n-----END %s-----\n"
        .formatted(label, Base64.getMimeEncoder().encodeToString(unchecked(bytes)), label);
  }

  private static <T> T unchecked(Callable<T> task) {
    try {
      return task.call();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
