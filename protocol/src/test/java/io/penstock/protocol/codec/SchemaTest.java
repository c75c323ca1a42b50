package io.penstock.protocol.codec;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SchemaTest {
  sealed interface Shape {}

  record Dot() implements Shape {}

  record Line(short length, Map<String, List<Integer>> marks, String label) implements Shape {
    Line {
      if (length < 0) {
        throw new IllegalArgumentException("negative");
      }
    }
  }

  private final Codec<Shape> shapes =
      new Schema()
          .component(Line.class, "label", Codec.TEXT.omitting(""))
          .sealed(
              Shape.class,
              Codec.INT32,
              /* structs= */ true,
              _ -> new IllegalStateException("newer"),
              entry(7, Dot.class),
              entry(8, Line.class))
          .of(Shape.class);

  @Test
  void aRecordIsItsComponentsInOrderAndMapsAreSorted() {
    var line = new Line((short) 5, Map.of("b", List.of(), "a", List.of(6)), "");
    byte[] bytes =
        hex("00000008 0000001c 0005 00000002 00000001 61 00000001 00000006 00000001 62 00000000");

    assertThat(shapes.encode(line)).isEqualTo(bytes);
    assertThat(shapes.decode(bytes)).isEqualTo(line);
  }

  @Test
  void aStructMayGrowButAKindMustBeKnown() {
    assertThat(Codec.list(shapes).decode(hex("00000002 00000007 00000001 ff 00000007 00000000")))
        .containsExactly(new Dot(), new Dot());
    assertThatThrownBy(() -> shapes.decode(hex("00000009 00000000"))).hasMessage("newer");
  }

  @Test
  void aConstructorsRefusalIsThrownAsItIs() {
    assertThatThrownBy(() -> shapes.decode(hex("00000008 00000006 ffff 00000000")))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessage("negative");
  }

  @Test
  void mistakesInADeclarationAreRefused() {
    assertThatThrownBy(
            () ->
                new Schema()
                    .sealed(
                        Shape.class,
                        Codec.INT32,
                        /* structs= */ true,
                        _ -> null,
                        entry(1, Dot.class)))
        .hasMessageContaining("needs a number");
    assertThatThrownBy(
            () ->
                new Schema()
                    .sealed(
                        Shape.class,
                        Codec.INT32,
                        /* structs= */ true,
                        _ -> null,
                        entry(1, Dot.class),
                        entry(1, Line.class)))
        .hasMessageContaining("needs a number");
    assertThatThrownBy(() -> new Schema().component(Line.class, "width", Codec.INT32))
        .hasMessageContaining("no component width");
    assertThatThrownBy(
            () -> new Schema().struct(Line.class).component(Line.class, "label", Codec.TEXT))
        .hasMessageContaining("in use");
  }

  private static byte[] hex(String text) {
    return HexFormat.of().parseHex(text.replace(" ", ""));
  }
}
