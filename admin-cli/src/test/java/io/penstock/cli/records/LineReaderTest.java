package io.penstock.cli.records;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class LineReaderTest {
  @Property(seed = "1", tries = 500)
  void linesDoNotDependOnHowTheInputIsCutUp(
      @ForAll @Chars({'a', '\r', '\n', 0, 0xff}) String input,
      @ForAll @IntRange(min = 1, max = 9) int chunkBytes)
      throws IOException {
    String ending = input.contains("\n") ? "\r?\n" : "\r";
    List<String> expected = new ArrayList<>(List.of(input.split(ending, -1)));
    if (expected.getLast().isEmpty()) {
      expected.removeLast();
    }
    assertThat(lines(input, chunkBytes, 1 << 20)).isEqualTo(expected);
  }

  @Test
  void aLineMayFillTheLimitExactlyWhateverItsEnding() throws IOException {
    String full = "x".repeat(1 << 20);
    assertThat(lines("a\n" + full + "\r\n" + full + "\n" + full, 100_000, full.length()))
        .containsExactly("a", full, full, full);
  }

  @Test
  void linesThatEndInCrMayTogetherPassTheLimit() throws IOException {
    assertThat(lines("line\r".repeat(200_000), 4096, 300_000))
        .hasSize(200_000)
        .containsOnly("line");
  }

  @Test
  void aLongerLineIsRefusedByItsNumber() {
    for (String tail : List.of("\n", "", "x".repeat(1 << 20))) {
      assertThatThrownBy(() -> lines("ok\n" + "x".repeat(300_001) + tail, 4096, 300_000))
          .hasMessageStartingWith("line 2 is over 300000 bytes");
    }
  }

  private static List<String> lines(String input, int chunkBytes, int maxBytes) throws IOException {
    InputStream in =
        new ByteArrayInputStream(input.getBytes(ISO_8859_1)) {
          @Override
          public synchronized int read(byte[] bytes, int position, int length) {
            return super.read(bytes, position, Math.min(length, chunkBytes));
          }
        };
    LineReader reader = new LineReader(in, maxBytes, false, () -> {});
    List<String> lines = new ArrayList<>();
    while (reader.next()) {
      lines.add(new String(reader.bytes(), reader.position(), reader.length(), ISO_8859_1));
    }
    return lines;
  }
}
