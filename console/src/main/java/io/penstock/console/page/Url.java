package io.penstock.console.page;

import gg.jte.Content;
import gg.jte.TemplateOutput;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** An address within the console. Every part is encoded, so no name can lead anywhere else. */
public final class Url implements Content {
  private final String path;
  private final Map<String, String> query;

  private Url(String path, Map<String, String> query) {
    this.path = path;
    this.query = query;
  }

  /**
   * {@code of("topics", name)} is {@code /topics/NAME}. Browsers drop the segments "." and "..", so
   * a name that may be any text, such as a group's, belongs in the query.
   */
  public static Url of(Object... segments) {
    StringJoiner path = new StringJoiner("/", "/", "");
    for (Object segment : segments) {
      if (!segment.toString().isEmpty()) {
        path.add(encode(segment.toString()));
      }
    }
    return new Url(path.toString(), Map.of());
  }

  /** With this parameter set, or for null without it. */
  public Url with(String name, @Nullable Object value) {
    Map<String, String> changed = new LinkedHashMap<>(query);
    if (value == null) {
      changed.remove(name);
    } else {
      changed.put(name, value.toString());
    }
    return new Url(path, changed);
  }

  public Url without(String name) {
    return with(name, null);
  }

  public String path() {
    return path;
  }

  public Map<String, String> query() {
    return Collections.unmodifiableMap(query);
  }

  @Override
  public void writeTo(TemplateOutput output) {
    output.writeUserContent(toString());
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner("&", path + "?", "").setEmptyValue(path);
    query.forEach((name, value) -> text.add(encode(name) + "=" + encode(value)));
    return text.toString();
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
  }
}
