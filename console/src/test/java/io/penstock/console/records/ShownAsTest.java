package io.penstock.console.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.operations.records.Snippet;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class ShownAsTest {
  @Test
  void jsonIsIndentedAndOtherwiseAsItWasWritten() {
    assertThat(ShownAs.AUTO.full(whole("{\"a\" :[1.0E2,{},[[]]],\"a\":\"\\\"{,\\u0041\\\\\"}")))
        .isEqualTo(
            """
            {
              "a": [
                1.0E2,
                {},
                [
                  []
                ]
              ],
              "a": "\\"{,\\u0041\\\\"
            }""");
  }

  @Test
  void whatIsNotJsonOrIsTooDeepStaysText() {
    for (String text :
        List.of("{a:1}", "[1,]", "{} {}", "[\"\\", "[".repeat(50_000) + "]".repeat(50_000))) {
      assertThat(ShownAs.JSON.full(whole(text))).isEqualTo(text);
    }
  }

  @Test
  void charactersThatWouldHideOrReorderTextAreSpeltOut() {
    Snippet text = whole("[\"a" + (char) 0x202e + (char) 0x200f + (char) 0x7f + "\"]");
    for (ShownAs way : List.of(ShownAs.AUTO, ShownAs.TEXT, ShownAs.JSON)) {
      assertThat(List.of(way.full(text), way.brief(text)))
          .allMatch(s -> s.contains("a\\u202e\\u200f\\u007f"));
    }
  }

  @Test
  void binaryIsHexUnlessTextIsAskedFor() {
    var binary = new Snippet(ByteBuffer.wrap(new byte[] {'h', 'i', 0, -1}), 32, 36);

    assertThat(ShownAs.AUTO.full(binary)).matches("00000020  68 69 00 ff +hi\\.\\.\n");
    assertThat(ShownAs.TEXT.full(binary)).isEqualTo("hi\\u0000\\xff");
  }

  @Test
  void textThatIsCutInsideACharacterIsStillText() {
    byte[] bytes = "€€€".getBytes(UTF_8);

    assertThat(ShownAs.AUTO.brief(new Snippet(ByteBuffer.wrap(Arrays.copyOf(bytes, 5)), 0, 9)))
        .isEqualTo("€…");
    assertThat(
            ShownAs.AUTO.resolve(
                new Snippet(ByteBuffer.wrap(Arrays.copyOfRange(bytes, 1, 9)), 1, 9)))
        .isEqualTo(ShownAs.TEXT);
  }

  private static Snippet whole(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return new Snippet(ByteBuffer.wrap(bytes), 0, bytes.length);
  }
}
