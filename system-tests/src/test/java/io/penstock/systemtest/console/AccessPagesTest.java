package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.console.WebConsole;
import io.penstock.console.groups.GroupPage;
import io.penstock.console.server.WebServer;
import io.penstock.systemtest.harness.Machine;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.junit.jupiter.api.Test;

/** ACLs and quotas. */
class AccessPagesTest extends InBrowser {
  @Test
  void rulesAreAddedChangedAndRemovedAndBindTheConsoleToo() throws Exception {
    String server =
        rig.embeddedBroker(
                Map.of(
                    "authorizer.class.name",
                        "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                    "allow.everyone.if.no.acl.found", "true",
                    "offsets.topic.num.partitions", "1"))
            .bootstrapServers();
    Admin admin = rig.admin(server);
    var listen = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
    try (var console =
        WebServer.withToken(listen, Map.of("bootstrap.servers", server), WebConsole.routes())) {
      enter(console.address());
      open("/access");
      assertThat(page.locator(".empty")).containsText("No rules");
      link("Add rules").click();
      field("Principal").fill("<u>alice");
      field("Topic").fill("orders");
      field("Group").fill("a/b&c");
      button("Add rules").click();
      assertThat(page.locator("[role=alert]")).containsText("tick an action");
      page.getByLabel("Consume:").check();
      screenshots("access-add");
      button("Add rules").click();
      assertThat(row("User:<u>alice")).hasCount(3);
      screenshots("access");

      row("group a/b&c").getByText("Change").click();
      field("Match").selectOption("prefixed");
      screenshots("access-change");
      button("Replace rule").click();
      assertThat(row("groups that start with a/b&c")).hasCount(1);
      assertThat(row("User:<u>alice")).hasCount(3);

      row("describe").getByText("Remove").click();
      assertThat(page.locator(".losses"))
          .hasText("Allow User:<u>alice describe on topic orders, from any host");
      button("Remove rule").click();
      assertThat(row("User:<u>alice")).hasCount(2);
      assertThat(admin.describeAcls(AclBindingFilter.ANY).values().get())
          .extracting(
              rule ->
                  rule.pattern().patternType()
                      + " "
                      + rule.pattern().name()
                      + " "
                      + rule.entry().operation())
          .containsExactlyInAnyOrder("LITERAL orders READ", "PREFIXED a/b&c READ");

      assertThat(open(GroupPage.url("a/b&c").toString()).status()).isEqualTo(403);
      // With a rule of its own, the cluster is closed to everybody else.
      open("/access/add?principal=root&cluster=on&operation=all");
      button("Add rules").click();
      assertThat(page.locator("[role=alert]")).containsText("Not allowed");
      assertThat(open("/quotas").status()).isEqualTo(403);
      // The page gives a broker only moments, which a first login can outlast.
      Machine.await("the refusal")
          .pollInSameThread()
          .until(() -> open("/fast-path").status() == 403);
      assertThat(page.locator("[role=alert]")).containsText("needs Describe on the cluster");
      screenshots("not-allowed");
    }
  }

  @Test
  void aClusterWithoutAclsSaysSo() {
    open("/access");
    assertThat(page.locator(".empty")).containsText("ACLs are off");
    screenshots("access-off");
  }

  @Test
  void quotasAreSetChangedAndRemoved() throws Exception {
    open("/quotas");
    link("Set a quota").click();
    field("User").fill("<default>");
    page.getByLabel("Each id that").check();
    field("Bytes written in a second").fill("fast");
    field("Bytes read in a second").fill("50MiB");
    button("Set quota").click();
    assertThat(page.locator("[role=alert]")).containsText("'fast' is no rate");
    screenshots("quota-add");
    field("Bytes written in a second").fill("10MiB");
    button("Set quota").click();
    assertThat(row("user <default>, each client id by default")).hasCount(2);
    screenshots("quotas");

    row("10.0 MiB/s").getByText("Change").click();
    assertThat(field("New rate")).hasValue("10485760");
    screenshots("quota-change");
    field("New rate").fill("2MiB");
    button("Change quota").click();
    row("50.0 MiB/s").getByText("Remove").click();
    assertThat(page.locator(".losses"))
        .containsText("consumer_byte_rate of 50.0 MiB/s for user <default>");
    button("Remove quota").click();
    assertThat(row("user <default>")).hasCount(1);

    Map<String, String> names = new HashMap<>(Map.of(ClientQuotaEntity.USER, "<default>"));
    names.put(ClientQuotaEntity.CLIENT_ID, null);
    assertThat(broker().admin().describeClientQuotas(ClientQuotaFilter.all()).entities().get())
        .containsEntry(new ClientQuotaEntity(names), Map.of("producer_byte_rate", 2.0 * (1 << 20)));
  }
}
