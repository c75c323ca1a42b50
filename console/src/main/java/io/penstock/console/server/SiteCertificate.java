package io.penstock.console.server;

import io.penstock.operations.CommandException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;

/** The console's key and certificate. The certificate's names are the only hosts it answers to. */
public final class SiteCertificate {
  private static final int DNS_NAME = 2;
  private static final int IP_ADDRESS = 7;

  private final SSLContext context;
  private final List<String> hosts;

  private SiteCertificate(SSLContext context, List<String> hosts) {
    this.context = context;
    this.hosts = hosts;
  }

  /** From PEM files: the chain, and a PKCS #8 key with no password. */
  public static SiteCertificate read(Path chainFile, Path keyFile) throws IOException {
    String chain = Files.readString(chainFile, StandardCharsets.ISO_8859_1);
    String key = Files.readString(keyFile, StandardCharsets.ISO_8859_1);
    List<String> hosts = hosts(chainFile, chain);
    var settings =
        Map.of(
            SslConfigs.SSL_KEYSTORE_TYPE_CONFIG, DefaultSslEngineFactory.PEM_TYPE,
            SslConfigs.SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG, chain,
            SslConfigs.SSL_KEYSTORE_KEY_CONFIG, key);
    try (var factory = new DefaultSslEngineFactory()) {
      factory.configure(new ConfigDef().withClientSslSupport().parse(settings));
      return new SiteCertificate(factory.sslContext(), hosts);
    } catch (KafkaException e) {
      throw new CommandException(
          ("%s is not a PKCS #8 key without a password; convert it with 'openssl pkcs8 -topk8"
                  + " -nocrypt'")
              .formatted(keyFile),
          e);
    }
  }

  /** A host as a URL has it. */
  static String inUrl(String host) {
    String name = host.toLowerCase(Locale.ROOT);
    return name.contains(":") ? "[" + name + "]" : name;
  }

  SSLContext context() {
    return context;
  }

  boolean covers(String host) {
    // An IPv6 address has many spellings.
    if (host.startsWith("[")) {
      try {
        return hosts.contains(inUrl(InetAddress.ofLiteral(host).getHostAddress()));
      } catch (IllegalArgumentException _) {
        return false;
      }
    }
    return hosts.contains(host) || hosts.contains(host.replaceFirst("^[^.]+\\.", "*."));
  }

  /** The host for the printed address: this one if it is covered, or else one that is. */
  String hostFor(String listening) {
    return covers(listening) ? listening : hosts.getFirst().replace("*", "console");
  }

  private static List<String> hosts(Path file, String chain) {
    List<String> hosts = new ArrayList<>();
    try {
      var in = new ByteArrayInputStream(chain.getBytes(StandardCharsets.ISO_8859_1));
      var first = (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(in);
      Collection<List<?>> names = first.getSubjectAlternativeNames();
      for (List<?> name : names == null ? List.<List<?>>of() : names) {
        if (name.getFirst().equals(DNS_NAME) || name.getFirst().equals(IP_ADDRESS)) {
          hosts.add(inUrl(name.get(1).toString()));
        }
      }
    } catch (CertificateException e) {
      throw new CommandException(file + " holds no certificate; give one in PEM", e);
    }
    if (hosts.isEmpty()) {
      throw new CommandException(
          file + " names no host; give a certificate with a subject alternative name");
    }
    return hosts;
  }
}
