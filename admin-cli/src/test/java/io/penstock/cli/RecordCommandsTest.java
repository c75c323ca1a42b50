package io.penstock.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code produce} and {@code consume}. */
class RecordCommandsTest {
  @TempDir static Path folder;
  private static TestBroker broker;

  @BeforeAll
  static void start() throws Exception {
    broker = TestBroker.start(folder);
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp"})
  void bytesComeBackExactly(String transport) {
    String topic = "exact-" + transport;
    String large = "x".repeat(700_000);
    String lines = "\u00ff\u00fe\0\n\n  a\rb\t \n\u001b[2J\n" + large + "\n";

    Cli produce = broker.cli("produce " + topic + " --raw --transport " + transport);
    produce.input((lines + "crlf\r\nlast").getBytes(ISO_8859_1)).succeeds();
    Cli consume = all(topic + " --transport " + transport).succeeds();

    assertThat(new String(consume.bytes(), ISO_8859_1)).isEqualTo(lines + "crlf\nlast\n");
    assertThat(produce.stderr()).contains("7 records", "over " + transport);
    assertThat(consume.stderr()).contains("7 records", "over " + transport);
    assertThat(produce.stdout()).isEmpty();
  }

  @Test
  void unmarkedBytesAreKeptAndAStrayCrIsPointedOut() {
    byte[] lines = "\u00e9\0\n\na\rb\n".getBytes(ISO_8859_1);
    assertThat(broker.cli("produce unmarked").input(lines).succeeds().stderr())
        .contains("Line 3 has a CR", "3 records");
    assertThat(all("unmarked").succeeds().bytes()).isEqualTo(lines);
  }

  @ParameterizedTest
  @CsvSource({"UTF-8,LF", "UTF-8,CR", "UTF-16LE,CRLF", "UTF-16BE,CR", "UTF-32LE,LF"})
  void textGivesTheSameRecordsHoweverItWasSaved(String encoding, String endings) {
    String topic = encoding + "-" + endings;
    String ending = endings.replace("CR", "\r").replace("LF", "\n");
    Charset charset = Charset.forName(encoding);
    String text = "\uFEFFclé:上\nb:😀\n".replace("\n", ending);

    broker.cli("produce " + topic).input(text.getBytes(charset)).succeeds();
    byte[] padded = (text + ending + " \t" + ending).getBytes(charset);
    broker.cli("produce " + topic + " --key-separator :").input(padded).succeeds();

    assertThat(all(topic).succeeds().stdout()).isEqualTo("clé:上\nb:😀\n上\n😀\n");
  }

  @Test
  void textThatIsCutShortInACharacterIsRefused() {
    assertThat(broker.cli("produce cut").input(new byte[] {-1, -2, 'a', 0, 'b'}).fails())
        .contains("byte-order mark", "--raw", "0 records");
  }

  @ParameterizedTest
  @ValueSource(strings = {"request.timeout.ms=60000", "default.api.timeout.ms=15000"})
  void oneTimeoutInAFileNeedsNoOther(String line, @TempDir Path home) throws IOException {
    String file = Files.writeString(home.resolve("client.properties"), line).toString();
    broker.cli("produce patient --command-config", file).input("x").succeeds();
    broker.cli("topics list --command-config", file).succeeds();
    broker.cli("topics list --timeout 17 --command-config", file).succeeds();
  }

  @Test
  void aTerminalGetsEscapes() {
    broker.cli("produce shown --key", "k\n").input("é\u001b[2J\n").succeeds();
    assertThat(all("shown --print-key").onTerminal().succeeds().lines())
        .containsExactly("k\\n\té\\u001b[2J");
  }

  @Test
  void aKeyKeepsToOnePartitionAndEveryPartitionIsRead() {
    broker.cli("topics create keyed --partitions 4").succeeds();
    List<String> lines = IntStream.range(0, 200).mapToObj(i -> "k" + i % 20 + "::" + i).toList();

    String input = "\uFEFF" + String.join("\r\n", lines);
    broker.cli("produce keyed --key-separator ::").input(input).succeeds();

    assertThat(all("keyed --key-separator ::").succeeds().lines())
        .containsExactlyInAnyOrderElementsOf(lines);
    var partitionsByKey =
        all("keyed --print-offset --print-key").succeeds().lines().stream()
            .map(line -> line.split("[:\t]", -1))
            .collect(groupingBy(fields -> fields[2], mapping(fields -> fields[0], toSet())));
    assertThat(partitionsByKey.values()).allSatisfy(used -> assertThat(used).hasSize(1));
    assertThat(partitionsByKey.values().stream().distinct()).hasSize(4);
  }

  @Test
  void jsonCopiesEveryPartOfARecord() {
    String parts =
        """
        "timestamp":1000,"keyBase64":"/w==","value":"a\\nb","headers":[{"key":"h","value":null}]}
        "timestamp":2000,"key":"gone","value":null,"headers":[]}
        """;
    broker.cli("produce original --json").input(parts.replaceAll("(?m)^", "{")).succeeds();

    broker.cli("produce copy --json").input(all("original --json").succeeds().bytes()).succeeds();

    assertThat(all("copy --json").succeeds().stdout())
        .startsWith("{\"topic\":\"copy\",\"partition\":0,\"offset\":0,")
        .satisfies(
            json -> assertThat(json.replaceAll("\\{.*\"offset\":\\d,", "")).isEqualTo(parts));
  }

  @Test
  void headersAreAddedAndPrinted() {
    broker.cli("produce headed -H a=1 -H a=x=y").input("v").succeeds();
    assertThat(all("headed --print-headers").succeeds().lines()).containsExactly("a=1,a=x=y\tv");
  }

  @Test
  void startsAndStopsWhereItIsTold() {
    String records =
        IntStream.range(0, 5)
            .mapToObj(i -> "{\"timestamp\":%d,\"value\":\"v%d\"}\n".formatted(1000 * i, i))
            .collect(joining());
    broker.cli("produce timed --json").input(records).succeeds();

    assertThat(consume("timed --offset 3 --until-end")).containsExactly("v3", "v4");
    assertThat(consume("timed --from-time 1500 --max-messages 2")).containsExactly("v2", "v3");
    assertThat(consume("timed --from-time 1970-01-01T00:00:09Z --until-end")).isEmpty();
    assertThat(consume("timed --idle-timeout 0.2")).isEmpty();
    assertThat(broker.cli("consume timed --offset 9").fails()).contains("0 to 5");
  }

  @Test
  void onePartitionCanBeChosen() {
    broker.cli("topics create split --partitions 2").succeeds();
    broker.cli("produce split --partition 1").input("one").succeeds();

    assertThat(all("split --partition 0").succeeds().lines()).isEmpty();
    assertThat(all("split --partition 1").succeeds().lines()).containsExactly("one");
    assertThat(all("split --partition 2").fails()).contains("0 to 1");
    assertThat(broker.cli("produce split --partition 2").input("x").fails()).contains("0 to 1");
  }

  @Test
  void aBadLineIsNamedAndWhatCameBeforeItIsStored() {
    assertThat(broker.cli("produce bad --key-separator :").input("a:1\nb:2\nc\nd:4\n").fails())
        .contains("line 3", "2 records");
    assertThat(all("bad").succeeds().lines()).containsExactly("1", "2");
  }

  @Test
  void aRecordOverTheTopicsLimitIsRefusedWithTheSetting() {
    assertThat(broker.cli("produce large").input("x".repeat(2 << 20)).fails())
        .contains("max.message.bytes");
  }

  @Test
  void consumingAMistypedTopicFailsAndDoesNotCreateIt() {
    assertThat(all("mistyped").fails()).contains("no topic 'mistyped'");
    assertThat(broker.cli("topics list").succeeds().stdout()).doesNotContain("mistyped");
  }

  private static Cli all(String arguments) {
    return broker.cli("consume " + arguments + " --from-beginning --until-end");
  }

  private static List<String> consume(String arguments) {
    return broker.cli("consume " + arguments).succeeds().lines();
  }
}
