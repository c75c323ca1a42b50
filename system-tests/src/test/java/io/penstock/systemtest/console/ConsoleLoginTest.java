package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.Cookie;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** Over TLS, with the console itself configured as a super user, which no visitor may become. */
class ConsoleLoginTest extends InBrowser {
  private static final String ADMIN_PASSWORD = "correct horse";
  private static final String BOB_PASSWORD = "a \"quoted\" \\ one";
  private static final String ADMIN_JAAS =
      "org.apache.kafka.common.security.scram.ScramLoginModule required username=admin password=\""
          + ADMIN_PASSWORD
          + "\";";

  @Test
  void eachUserSeesWhatTheirOwnAclsAllow() throws Exception {
    URI console = startSecured();
    enter(console.resolve("/cluster?sort=partition"));
    screenshots("login");

    logIn("admin", "a guess");
    assertThat(page.getByRole(AriaRole.ALERT)).containsText("The name or the password is wrong");

    logIn("admin", ADMIN_PASSWORD);
    assertThat(page).hasURL(console + "cluster?sort=partition");
    assertThat(page.locator("#figures")).containsText(Pattern.compile("Partitions\\s+7\\b"));
    Assertions.assertThat(page.content()).doesNotContain(ADMIN_PASSWORD);
    List<Cookie> cookies = page.context().cookies();
    Assertions.assertThat(cookies).singleElement().matches(one -> one.secure && one.httpOnly);

    button("Log out").click();
    assertThat(field("Password")).isVisible();
    page.context().addCookies(cookies);
    open("/cluster");
    logIn("bob", BOB_PASSWORD);
    assertThat(page.locator("#figures")).containsText(Pattern.compile("Partitions\\s+0\\b"));
    assertThat(page.locator(".session")).containsText("bob");
  }

  private void logIn(String user, String password) {
    field("User").fill(user);
    field("Password").fill(password);
    field("Password").press("Enter");
  }

  private static URI startSecured() throws Exception {
    var secured =
        Map.of(
            "listeners", "SASL_PLAINTEXT://127.0.0.1:0",
            "sasl.enabled.mechanisms", "SCRAM-SHA-512",
            "sasl.scram.first.user", "admin",
            "sasl.scram.first.password", ADMIN_PASSWORD,
            "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users", "User:admin");
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            rig.embeddedBroker(secured).bootstrapServers(),
            "security.protocol",
            "SASL_PLAINTEXT",
            "sasl.mechanism",
            "SCRAM-SHA-512",
            "sasl.jaas.config",
            ADMIN_JAAS);
    try (Admin admin = Admin.create(settings)) {
      admin.createTopics(List.of(new NewTopic("salaries", 7, (short) 1))).all().get();
      var scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096);
      var bob = new UserScramCredentialUpsertion("bob", scram, BOB_PASSWORD);
      admin.alterUserScramCredentials(List.of(bob)).all().get();
    }
    Path keys = newKeys();
    var command = rig.cli("console", "--tls-certificate", keys + "/chain.pem");
    command.arguments("--tls-key", keys + "/key.pem");
    settings.forEach((key, value) -> command.arguments("-X", key + "=" + value));
    return startConsole(command);
  }

  private static Path newKeys() throws Exception {
    Path store = rig.newFolder("keys").resolve("site.p12");
    rig.program(Path.of(System.getProperty("java.home"), "bin", "keytool").toString())
        .arguments("-J-XX:TieredStopAtLevel=1", "-genkeypair", "-keyalg", "EC", "-alias", "key")
        .arguments("-dname", "CN=console", "-ext", "san=ip:127.0.0.1", "-storepass", "changeit")
        .arguments("-keystore", store.toString())
        .run();
    char[] password = "changeit".toCharArray();
    KeyStore keys = KeyStore.getInstance(store.toFile(), password);
    writePem(
        store.resolveSibling("chain.pem"), "CERTIFICATE", keys.getCertificate("key").getEncoded());
    writePem(
        store.resolveSibling("key.pem"), "PRIVATE KEY", keys.getKey("key", password).getEncoded());
    return store.getParent();
  }

  private static void writePem(Path file, String kind, byte[] encoded) throws Exception {
    String body = Base64.getMimeEncoder().encodeToString(encoded);
    Files.writeString(
        file, "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(kind, body, kind));
  }
}
