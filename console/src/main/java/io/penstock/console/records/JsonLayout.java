package io.penstock.console.records;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import java.io.IOException;
import java.io.StringReader;
import java.util.Optional;

/**
 * Indents JSON, changing nothing but the space between tokens. Writing it anew would respell
 * numbers and escapes, and a record is to be seen as it is.
 */
final class JsonLayout {
  /** Indenting multiplies a text's size by its depth. */
  private static final int MAX_DEPTH = 32;

  private JsonLayout() {}

  /** Empty unless the text is an object or an array, valid and not too deep. */
  static Optional<String> indent(String text) {
    if (!isStructure(text)) {
      return Optional.empty();
    }
    StringBuilder out = new StringBuilder();
    int depth = 0;
    boolean quoted = false;
    char previous = ' ';
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (quoted) {
        out.append(c);
        if (c == '\\') {
          out.append(text.charAt(++i));
        }
        quoted = c != '"';
      } else if (c > ' ') {
        boolean opened = previous == '{' || previous == '[';
        boolean closes = c == '}' || c == ']';
        depth += (opened ? 1 : 0) - (closes ? 1 : 0);
        if (opened != closes || previous == ',') {
          out.append('\n').repeat("  ", depth);
        }
        out.append(c).append(c == ':' ? " " : "");
        quoted = c == '"';
        previous = c;
      }
    }
    return Optional.of(out.toString());
  }

  private static boolean isStructure(String text) {
    try (var reader = new JsonReader(new StringReader(text))) {
      reader.setStrictness(Strictness.STRICT);
      reader.setNestingLimit(MAX_DEPTH);
      if (reader.peek() != JsonToken.BEGIN_OBJECT && reader.peek() != JsonToken.BEGIN_ARRAY) {
        return false;
      }
      reader.skipValue();
      return reader.peek() == JsonToken.END_DOCUMENT;
    } catch (IOException _) {
      return false;
    }
  }
}
