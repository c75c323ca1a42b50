package io.penstock.cli.console;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import io.penstock.operations.text.ByteSize;
import io.penstock.operations.text.Text;

/** JSON for scripts. */
public final class Json {
  private static final Gson GSON =
      new GsonBuilder()
          .serializeNulls()
          .disableHtmlEscaping()
          .registerTypeAdapter(
              ByteSize.class,
              (JsonSerializer<ByteSize>) (size, _, _) -> new JsonPrimitive(size.bytes()))
          .create();

  private Json() {}

  /** Renders records, collections and maps on one line that is also safe on a terminal. */
  public static String line(Object value) {
    // Gson leaves the controls above ASCII as they are. They can only be inside strings, where
    // Java's escapes are JSON's too.
    return Text.escape(GSON.toJson(value));
  }
}
