package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.options.AriaRole;
import io.penstock.console.WebConsole;
import io.penstock.console.server.WebServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

/** The pages that list, show and change topics. */
class ConsoleTopicsTest extends InBrowser {
  private final Admin admin = broker().admin();

  @Test
  void topicsAreSearchedAndSortedByTheAddress() {
    broker().createTopic("list-few", 2, Map.of());
    broker().createTopic("list-many", 5, Map.of());
    broker().createTopic("unlisted", 1, Map.of());

    open("/topics?q=LIST-");
    link("Partitions").click();
    page.waitForURL(Pattern.compile("sort"));
    page.reload();

    assertThat(page.locator("tbody th")).hasText(new String[] {"list-many", "list-few"});
    screenshots("topics");
    link("list-many").click();
    assertThat(row("well")).hasCount(5);
    screenshots("topic");
  }

  @Test
  void aTopicIsCreatedGrownAndDeleted() throws Exception {
    open("/topics/-/new");
    field("Name").fill("new");
    field("Partitions").fill("2");
    field("Settings").fill("retention.ms=2 weeks");
    button("Create topic").click();
    assertThat(page.getByRole(AriaRole.ALERT))
        .containsText("retention.ms=2 weeks has an unknown unit");
    screenshots("topic-create");
    field("Settings").fill("retention.ms=14d\nsegment.bytes = 1MiB");
    button("Create topic").click();
    assertThat(page.locator("main")).containsText("Created topic new with 2 partitions.");
    assertThat(setting("new", "retention.ms")).isEqualTo("1209600000");

    open("/topics/new/grow");
    screenshots("topic-grow");
    field("New total").fill("3");
    button("Add partitions").click();
    assertThat(row("well")).hasCount(3);

    link("Delete").click();
    assertThat(page.locator(".losses"))
        .containsText(Pattern.compile("0 records .*in 3 partitions"));
    field("Type new to confirm").fill("old");
    button("Delete topic").click();
    assertThat(page.getByRole(AriaRole.ALERT)).containsText("not the topic's name");
    screenshots("topic-delete");

    admin.deleteTopics(List.of("new")).all().get();
    broker().createTopic("new", 1, Map.of());
    field("Type new to confirm").fill("new");
    button("Delete topic").click();
    assertThat(page.getByRole(AriaRole.ALERT)).containsText("Another topic has taken this name");
    assertThat(admin.listTopics().names().get()).contains("new");

    field("Type new to confirm").fill("new");
    button("Delete topic").click();
    assertThat(page.locator("main")).containsText("Deleted topic new.");
    assertThat(admin.listTopics().names().get()).doesNotContain("new");
  }

  @Test
  void aSettingThatDeletesRecordsIsAskedAboutAndAnotherIsNot() throws Exception {
    broker().createTopic("kept", 1, Map.of());
    long nowMs = System.currentTimeMillis();
    try (var producer =
        new KafkaProducer<>(
            broker().clientSettings(), new StringSerializer(), new StringSerializer())) {
      for (int hours : List.of(5, 4, 0)) {
        producer
            .send(
                new ProducerRecord<>(
                    "kept", 0, nowMs - Duration.ofHours(hours).toMillis(), "k", "v"))
            .get();
      }
    }

    open("/topics/kept/settings/retention.ms");
    field("Value").fill("30d");
    button("Save").click();
    assertThat(row("How long records are kept")).containsText("30 d");
    screenshots("topic-settings");

    link("retention.ms").click();
    button("Reset to the default").click();
    assertThat(page.locator(".losses"))
        .hasText("Every record older than 7 d, which is about 0 records now");

    open("/topics/kept/settings/retention.ms");
    screenshots("topic-setting");
    field("Value").fill("1h");
    button("Save").click();
    assertThat(page.locator(".losses"))
        .hasText("Every record older than 1 h, which is about 2 records now");
    assertThat(setting("kept", "retention.ms")).isEqualTo("2592000000");
    field("Type kept to confirm").fill("kept");
    button("Change and delete records").click();
    assertThat(page.locator("main")).containsText("Changed retention.ms.");
    assertThat(setting("kept", "retention.ms")).isEqualTo("3600000");
  }

  @Test
  void noPageOfAMissingTopicCreatesIt() throws Exception {
    open("/topics");
    for (String rest :
        List.of(
            "",
            "/records",
            "/records/0/0",
            "/records/0/0/value",
            "/settings",
            "/send",
            "/grow",
            "/delete")) {
      String address = URI.create(page.url()).resolve("/topics/missing" + rest).toString();
      assertThat(page.request().get(address).status()).as(rest).isEqualTo(404);
    }
    assertThat(admin.listTopics().names().get()).doesNotContain("missing");
  }

  @Test
  void whoMayOnlyDescribeATopicSeesItsPartitionsAndNoRecord() throws Exception {
    var guarded =
        Map.of(
            "authorizer.class.name",
            "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found",
            "true");
    String servers = rig.embeddedBroker(guarded).bootstrapServers();
    rig.createTopic(servers, new NewTopic("private", 1, (short) 1));
    Map<String, Object> settings = Map.of("bootstrap.servers", servers);
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.send(new ProducerRecord<>("private", "salary")).get();
    }
    var onlyDescribe =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, "private", PatternType.LITERAL),
            new AccessControlEntry(
                "User:ANONYMOUS", "*", AclOperation.DESCRIBE, AclPermissionType.ALLOW));
    rig.admin(servers).createAcls(List.of(onlyDescribe)).all().get();
    var listen = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
    URI console = rig.own(WebServer.withToken(listen, settings, WebConsole.routes())).address();
    enter(console);

    open("/topics/private");
    assertThat(row("well")).hasCount(1);
    for (String rest : List.of("/records", "/records/0/0", "/records/0/0/value", "/settings")) {
      var reply = page.request().get(console.resolve("/topics/private" + rest).toString());
      assertThat(reply.status()).as(rest).isEqualTo(403);
      assertThat(reply.text()).doesNotContain("salary");
    }
  }

  private String setting(String topic, String key) throws Exception {
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return admin.describeConfigs(List.of(resource)).all().get().get(resource).get(key).value();
  }
}
