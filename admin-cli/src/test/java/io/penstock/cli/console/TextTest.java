package io.penstock.cli.console;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import io.penstock.operations.text.Text;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class TextTest {
  private static final String HOSTILE = "é日本\u001b[2J\n\u009b\u202e\"";
  private static final String SHOWN = "é日本\\u001b[2J\\n\\u009b\\u202e\"";

  record Row(String clientId, List<Integer> inSync, Long lag) {}

  @Test
  void bytesThatAreNotUtf8AreShownInHex() {
    assertThat(Text.escape(HexFormat.of().parseHex("61ffc3a907e282")))
        .isEqualTo("a\\xffé\\u0007\\xe2\\x82");
  }

  @Test
  void aTableKeepsEachRowOnItsLine() {
    List<Row> rows = List.of(new Row(HOSTILE, List.of(1, 2), null), new Row("a", List.of(), 5L));
    assertThat(Table.render(Row.class, rows).lines())
        .containsExactly(
            "CLIENT-ID                    IN-SYNC  LAG",
            SHOWN + "  1,2      -",
            "a                            -        5");
  }

  @Test
  void jsonIsPrintableAndDecodesToTheSameText() {
    String line = Json.line(new Row(HOSTILE, List.of(), null));
    assertThat(line.chars()).noneMatch(c -> Text.isControl((char) c.intValue()));
    assertThat(JsonParser.parseString(line).getAsJsonObject().get("clientId").getAsString())
        .isEqualTo(HOSTILE);
  }
}
