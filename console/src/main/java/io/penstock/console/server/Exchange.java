package io.penstock.console.server;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsExchange;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Url;
import io.penstock.operations.CommandException;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One request and its answer. Every answer leaves through here, with the same safety headers. */
final class Exchange {
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
          + " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

  private static final Pattern PORT = Pattern.compile(":(\\d+)$");

  private final HttpExchange http;

  Exchange(HttpExchange http) {
    this.http = http;
    set("Content-Security-Policy", POLICY);
    set("X-Content-Type-Options", "nosniff");
    // Under "no-referrer", a browser would send a form with the origin "null".
    set("Referrer-Policy", "same-origin");
    set("Cross-Origin-Opener-Policy", "same-origin");
    set("Cross-Origin-Resource-Policy", "same-origin");
    set("Cache-Control", "no-store");
  }

  String method() {
    return http.getRequestMethod();
  }

  boolean isPost() {
    return method().equals("POST");
  }

  boolean isTls() {
    return http instanceof HttpsExchange;
  }

  /** The user of this machine who sent it, or {@link SocketOwner#UNKNOWN}. */
  long senderUid() {
    return SocketOwner.uid(http.getRemoteAddress(), http.getLocalAddress());
  }

  /** Empty if it is absent. */
  String header(String name) {
    return Objects.requireNonNullElse(http.getRequestHeaders().getFirst(name), "");
  }

  /** Whether console.js sent it, and not the user. */
  boolean isRefresh() {
    return !header("Penstock-Refresh").isEmpty();
  }

  List<String> segments() {
    String path = Objects.requireNonNullElse(http.getRequestURI().getRawPath(), "");
    return Arrays.stream(path.replaceFirst("^/", "").split("/", -1))
        .map(segment -> URLDecoder.decode(segment.replace("+", "%2B"), StandardCharsets.UTF_8))
        .toList();
  }

  Url location() {
    return Url.of(segments().toArray());
  }

  Parameters query() {
    return Parameters.parse(http.getRequestURI().getRawQuery());
  }

  Parameters form(int maxBytes) throws IOException {
    byte[] body = http.getRequestBody().readNBytes(maxBytes + 1);
    if (body.length > maxBytes) {
      throw new CommandException("the form is over %,d bytes; send less".formatted(maxBytes));
    }
    return Parameters.parse(new String(body, StandardCharsets.UTF_8));
  }

  Optional<String> cookie() {
    String start = cookieName() + "=";
    return http.getRequestHeaders().getOrDefault("Cookie", List.of()).stream()
        .flatMap(line -> Arrays.stream(line.split(";")))
        .map(String::strip)
        .filter(cookie -> cookie.startsWith(start))
        .map(cookie -> cookie.substring(start.length()))
        .findFirst();
  }

  /** Lax, so that a link from elsewhere opens its page. Empty text removes the cookie. */
  void setCookie(String value) {
    set(
        "Set-Cookie",
        "%s=%s; Path=/; HttpOnly; SameSite=Lax%s%s"
            .formatted(
                cookieName(),
                value,
                isTls() ? "; Secure" : "",
                value.isEmpty() ? "; Max-Age=0" : ""));
  }

  void set(String header, String value) {
    http.getResponseHeaders().set(header, value);
  }

  boolean isAnswered() {
    return http.getResponseCode() != -1;
  }

  void send(int status, String contentType, byte[] body) throws IOException {
    set("Content-Type", contentType);
    boolean empty = body.length == 0 || method().equals("HEAD");
    http.sendResponseHeaders(status, empty ? -1 : body.length);
    // In pieces: the server keeps a buffer twice the size of a connection's largest write.
    for (int at = 0; !empty && at < body.length; at += 1 << 15) {
      http.getResponseBody().write(body, at, Math.min(1 << 15, body.length - at));
    }
  }

  void sendCacheable(String contentType, byte[] body) throws IOException {
    String tag = "\"%x-%x\"".formatted(body.length, Arrays.hashCode(body));
    set("Cache-Control", "no-cache");
    set("ETag", tag);
    boolean known = header("If-None-Match").equals(tag);
    send(known ? 304 : 200, contentType, known ? new byte[0] : body);
  }

  void redirect(Url target) throws IOException {
    set("Location", target.toString());
    http.sendResponseHeaders(303, -1);
  }

  /**
   * Browsers share a host's cookies between its ports, and two consoles may be open on one host.
   * The port is the browser's, since two tunnels may end at the same port of different machines.
   */
  private String cookieName() {
    Matcher port = PORT.matcher(header("Host"));
    return (isTls() ? "__Host-" : "") + "penstock" + (port.find() ? "-" + port.group(1) : "");
  }
}
