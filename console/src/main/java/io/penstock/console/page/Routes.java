package io.penstock.console.page;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Which page answers which path, such as {@code /topics/{topic}/records}. The first match wins.
 * Filled before the server starts, and only read afterwards.
 */
public final class Routes {
  private final List<Entry> entries = new ArrayList<>();

  /** A GET changes nothing: a link on any other site can cause one. */
  public void get(String pattern, Handler handler) {
    add("GET", pattern, handler);
  }

  public void post(String pattern, Handler handler) {
    add("POST", pattern, handler);
  }

  public Optional<Match> find(String method, List<String> segments) {
    return entries.stream()
        .filter(entry -> entry.method().equals(method))
        .flatMap(entry -> entry.match(segments).stream())
        .findFirst();
  }

  private void add(String method, String pattern, Handler handler) {
    entries.add(new Entry(method, List.of(pattern.substring(1).split("/", -1)), handler));
  }

  /** What it throws is shown as a {@link Trouble}. */
  @FunctionalInterface
  public interface Handler {
    WebReply handle(WebRequest request) throws Exception;
  }

  public record Match(Handler handler, Map<String, String> variables) {}

  private record Entry(String method, List<String> pattern, Handler handler) {
    Optional<Match> match(List<String> segments) {
      if (segments.size() != pattern.size()) {
        return Optional.empty();
      }
      Map<String, String> variables = new HashMap<>();
      for (int i = 0; i < segments.size(); i++) {
        String part = pattern.get(i);
        if (part.startsWith("{") && !segments.get(i).isEmpty()) {
          variables.put(part.substring(1, part.length() - 1), segments.get(i));
        } else if (!part.equals(segments.get(i))) {
          return Optional.empty();
        }
      }
      return Optional.of(new Match(handler, variables));
    }
  }
}
