package io.penstock.systemtest.operations;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import io.penstock.client.PenstockClient;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Whatever a client calls itself, its group or its topic can't forge a line or steer a terminal.
 */
class UsersTextTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final String TEXT = "é\"} 1\nforged\r\033[2J\u009b\u202e${x}%n{}";
  private static final String ON_A_TERMINAL = "é\"} 1\\nforged\\r\\u001b[2J\\u009b\\u202e${x}%n{}";
  private static final MetricsPort metrics = MetricsPort.free();
  private static String servers;
  private static Child broker;

  /** A process, since the command sets up the log. It is verbose, and logs each ACL's refusal. */
  @BeforeAll
  static void start() {
    servers = "127.0.0.1:" + Machine.freePort();
    Launch launch = rig.cli("broker", "--verbose");
    for (String setting :
        List.of(
            "listeners=PLAINTEXT://" + servers,
            "log.dirs=" + rig.newFolder("data"),
            "metrics.listener=" + metrics.address(),
            "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found=true",
            "offsets.topic.num.partitions=1",
            "group.initial.rebalance.delay.ms=0")) {
      launch = launch.arguments("--override", setting);
    }
    broker = launch.start().awaitStderr("is ready on");
    Outcome.of("a\nb\n", false, "produce t", "-b", servers).output();
  }

  @Test
  void aGroupsNameInMetricsTablesAndJson() {
    String lookalike = TEXT.replace("\033", "\\u001b");
    onTerminal("consume t --from-beginning --max-messages 1 --group", TEXT).output();
    onTerminal("consume t --from-beginning --max-messages 1 --group", lookalike).output();

    String page = assertPlain(metrics.scrape());
    assertThat(page.lines().filter(line -> line.contains("forged")))
        .hasSize(2)
        .allMatch(
            line ->
                line.matches(
                    "penstock_group_lag_records\\{group=\"([^\"\\\\]|\\\\.)*\",partition=\"0\",topic=\"t\"} 1.0"));
    assertThat(assertPlain(onTerminal("groups list").output())).contains(ON_A_TERMINAL);
    assertThat(assertPlain(onTerminal("groups describe", TEXT).output())).contains(ON_A_TERMINAL);
    assertThat(assertPlain(onTerminal("top -n 1 --interval 0.1").output())).contains(ON_A_TERMINAL);
    String json = assertPlain(onTerminal("groups describe --json", TEXT).output());
    assertThat(JsonParser.parseString(json).getAsJsonObject().get("group").getAsString())
        .isEqualTo(TEXT);
  }

  @Test
  void aClientIdInTop() {
    try (var client = new PenstockClient(Map.of("bootstrap.servers", servers, "client.id", TEXT));
        var reader = client.openReader(new TopicPartition("t", 0), 0)) {
      assertThat(reader.poll(_ -> {}, 1, Machine.patience())).isOne();

      assertThat(assertPlain(onTerminal("top -n 1 --interval 0.1").output()))
          .contains(ON_A_TERMINAL);
      String json = assertPlain(onTerminal("top -n 1 --interval 0.1 --json").output());
      assertThat(JsonParser.parseString(json).getAsJsonObject().getAsJsonArray("clients"))
          .anyMatch(row -> row.getAsJsonObject().get("clientId").getAsString().equals(TEXT));
    }
  }

  @Test
  void aRecordOnATerminalAndInJson() {
    Outcome.of(
            "v\033[2J\n",
            false,
            "produce contents",
            "-b",
            servers,
            "--key",
            TEXT,
            "--header",
            "h=" + TEXT)
        .output();

    String shown =
        onTerminal("consume contents --from-beginning --until-end --print-key --print-headers")
            .output();
    assertThat(assertPlain(shown)).hasLineCount(1).contains(ON_A_TERMINAL);
    String json =
        assertPlain(onTerminal("consume contents --from-beginning --until-end --json").output());
    assertThat(JsonParser.parseString(json).getAsJsonObject().get("key").getAsString())
        .isEqualTo(TEXT);
  }

  @Test
  void namesInErrorsAndInTheLog() {
    assertThat(assertPlain(onTerminal("topics create", TEXT).error())).contains("ASCII");
    assertPlain(
        onTerminal("acls add --principal * --deny --operation all --prefix --topic no --group no")
            .output());

    assertPlain(onTerminal("topics describe", "no-topic" + TEXT).error());
    assertPlain(onTerminal("groups describe", "no-group" + TEXT).error());

    broker.awaitStderr("no-group");
    assertThat(assertPlain(broker.stderr())).contains("forged");
  }

  private static String assertPlain(String output) {
    assertThat(output).doesNotContain("\nforged", "\r", "\033", "\u009b", "\u202e");
    return output;
  }

  private static Outcome onTerminal(String words, String... more) {
    String[] arguments =
        Stream.concat(Stream.of(more), Stream.of("-b", servers)).toArray(String[]::new);
    return Outcome.of("", true, words, arguments);
  }
}
