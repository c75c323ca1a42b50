package io.penstock.broker.security;

import io.penstock.broker.config.Setting;
import io.penstock.link.network.TokenLogin;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.config.SslClientAuth;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.security.scram.internals.ScramMechanism;
import org.apache.kafka.common.security.ssl.SslPrincipalMapper;

/**
 * TLS, SASL and ACL settings, under Kafka's names. One that begins with {@code ssl.} or {@code
 * sasl.} can be given for a single listener, after the prefix {@code listener.name.NAME.}.
 */
public final class SecuritySettings {
  private static final String STANDARD_AUTHORIZER =
      "org.apache.kafka.metadata.authorizer.StandardAuthorizer";

  /** The settings that Kafka's brokers and clients share, and that its TLS code reads. */
  public static final List<Setting<String>> TLS =
      withLiveStores(
          Setting.ofText("ssl.keystore.type", "JKS", "`JKS`, `PKCS12` or `PEM`."),
          Setting.ofText(
              "ssl.keystore.location", "", "The file with this broker's key and certificate."),
          Setting.ofText("ssl.keystore.password", "", "That file's password; not for PEM.")
              .secret(),
          Setting.ofText("ssl.key.password", "", "The key's password, if it has its own.").secret(),
          Setting.ofText("ssl.keystore.key", "", "A PKCS #8 key in PEM, in place of a file.")
              .secret(),
          Setting.ofText("ssl.keystore.certificate.chain", "", "That key's certificates in PEM.")
              .secret(),
          Setting.ofText("ssl.truststore.type", "JKS", "`JKS`, `PKCS12` or `PEM`."),
          Setting.ofText("ssl.truststore.location", "", "The file of trusted certificates."),
          Setting.ofText("ssl.truststore.password", "", "That file's password.").secret(),
          Setting.ofText(
                  "ssl.truststore.certificates",
                  "",
                  "Trusted certificates in PEM, in place of a file.")
              .secret(),
          Setting.ofText("ssl.protocol", "TLSv1.3", "The protocol of the `SSLContext`."),
          Setting.ofText("ssl.enabled.protocols", "TLSv1.2,TLSv1.3", "The TLS versions allowed."),
          Setting.ofText(
              "ssl.cipher.suites", "", "The cipher suites allowed; by default, the JDK's."),
          Setting.ofText("ssl.provider", "", "The security provider; by default, the JDK's."),
          Setting.ofText("ssl.keymanager.algorithm", "SunX509", "The key manager's algorithm."),
          Setting.ofText("ssl.trustmanager.algorithm", "PKIX", "The trust manager's algorithm."),
          Setting.ofText(
              "ssl.endpoint.identification.algorithm",
              "https",
              "Empty stops a follower from checking its leader's host name."));

  public static final Setting<Boolean> ALLOW_DN_CHANGES =
      Setting.ofBoolean(
          "ssl.allow.dn.changes",
          false,
          "Whether a certificate may be replaced live by one of another subject.");

  public static final Setting<Boolean> ALLOW_SAN_CHANGES =
      Setting.ofBoolean(
          "ssl.allow.san.changes",
          false,
          "Whether one may be replaced live by one that lacks some of its host names.");

  public static final Setting<SslClientAuth> CLIENT_AUTH =
      Setting.ofEnum(
          "ssl.client.auth",
          SslClientAuth.NONE,
          "`required` or `requested` asks clients for a certificate. A `SASL_SSL` listener heeds"
              + " it only with its own prefix.");

  public static final Setting<SslPrincipalMapper> PRINCIPAL_RULES =
      Setting.of(
          "ssl.principal.mapping.rules",
          "DEFAULT",
          SslPrincipalMapper::fromRules,
          "Kafka's rules for turning a certificate's subject into a user name.");

  public static final Setting<List<String>> MECHANISMS =
      Setting.ofList(
          "sasl.enabled.mechanisms",
          "SCRAM-SHA-256,SCRAM-SHA-512",
          SecuritySettings::parseMechanism,
          "Any of `PLAIN`, `SCRAM-SHA-256`, `SCRAM-SHA-512` and `OAUTHBEARER`.");

  public static final Setting<Long> MAX_REAUTH_MS =
      Setting.ofLong(
          "connections.max.reauth.ms",
          0,
          0,
          Long.MAX_VALUE,
          "How long a SASL login holds before its client must log in again; 0 for no limit. A"
              + " login never outlives its token.");

  public static final Setting<String> JAAS_CONFIG =
      Setting.ofText(
              "sasl.jaas.config",
              "",
              "A JAAS line, given after `listener.name.NAME.MECHANISM.`: PLAIN's users, and the"
                  + " login of followers.")
          .secret();

  public static final Setting<Optional<String>> INTER_BROKER_MECHANISM =
      Setting.optional(
          "sasl.mechanism.inter.broker.protocol",
          SecuritySettings::parseMechanism,
          "The mechanism that followers log in with. By default, the first that is enabled.");

  public static final Setting<String> FIRST_USER =
      Setting.ofText(
          "sasl.scram.first.user",
          "",
          "A SCRAM user to create at start-up if the cluster has none.");

  public static final Setting<String> FIRST_PASSWORD =
      Setting.ofText("sasl.scram.first.password", "", "That user's password.").secret();

  public static final Setting<Boolean> ACLS_ENABLED =
      Setting.of(
          "authorizer.class.name",
          "",
          SecuritySettings::parseAuthorizer,
          "`" + STANDARD_AUTHORIZER + "` turns ACLs on.");

  public static final Setting<Set<String>> SUPER_USERS =
      Setting.of(
          "super.users",
          "",
          SecuritySettings::parsePrincipals,
          "Principals that ACLs do not bind, as `User:NAME;...`. Include the brokers' own.");

  public static final Setting<Boolean> ALLOW_IF_NO_ACL =
      Setting.ofBoolean(
          "allow.everyone.if.no.acl.found",
          false,
          "Whether a resource that no ACL covers is open to all.");

  private SecuritySettings() {}

  @SafeVarargs
  private static List<Setting<String>> withLiveStores(Setting<String>... settings) {
    List<Setting<String>> all = new ArrayList<>();
    for (Setting<String> setting : settings) {
      boolean ofStore = SslConfigs.RECONFIGURABLE_CONFIGS.contains(setting.name());
      all.add(ofStore ? setting.in(Setting.Scope.LISTENER) : setting);
    }
    return List.copyOf(all);
  }

  private static String parseMechanism(String text) {
    String name = text.toUpperCase(Locale.ROOT);
    if (!name.equals(PlainUsers.MECHANISM)
        && !name.equals(TokenLogin.MECHANISM)
        && !ScramMechanism.isScram(name)) {
      throw new IllegalArgumentException(
          "expected PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER");
    }
    return name;
  }

  private static boolean parseAuthorizer(String text) {
    return switch (text) {
      case "" -> false;
      case STANDARD_AUTHORIZER, "kafka.security.authorizer.AclAuthorizer" -> true;
      default ->
          throw new IllegalArgumentException(
              "expected " + STANDARD_AUTHORIZER + "; Penstock loads no plug-ins");
    };
  }

  private static Set<String> parsePrincipals(String text) {
    Set<String> principals = new HashSet<>();
    // Semicolons, because the subject of a certificate has commas.
    for (String item : text.split(";", -1)) {
      if (item.contains(":")) {
        principals.add(item.strip());
      } else if (!item.isBlank()) {
        throw new IllegalArgumentException("expected User:NAME;User:NAME");
      }
    }
    return principals;
  }
}
