package io.penstock.console.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.console.page.Routes;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The guards, with the headers that a browser would not let a test choose. */
class ReceptionTest {
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
  private static final List<String> changes = new CopyOnWriteArrayList<>();

  /** Bound but not listening: no page here asks the cluster. */
  private static Socket noBroker;

  private static WebServer server;
  private static String host;
  private static String cookie;

  @BeforeAll
  static void start() throws IOException {
    Routes routes = new Routes();
    routes.get("/page", _ -> WebReply.download("a\"\r\n.txt", "private".getBytes(UTF_8), () -> {}));
    routes.get(
        "/bug",
        _ -> {
          throw new IllegalStateException("password=hunter2");
        });
    routes.post(
        "/change",
        request -> {
          changes.add(request.form().text("to"));
          return WebReply.redirect(Url.of("page"));
        });
    noBroker = new Socket();
    noBroker.bind(new InetSocketAddress(LOOPBACK, 0));
    Map<String, Object> settings =
        Map.of("bootstrap.servers", "127.0.0.1:" + noBroker.getLocalPort());
    server = WebServer.withToken(new InetSocketAddress(LOOPBACK, 0), settings, routes);
    host = "Host: " + server.address().getAuthority();
    String entered = ask("GET /?" + server.address().getQuery(), "", host);
    cookie = entered.replaceFirst("(?is).*set-(cookie: [^;]+);.*", "$1");
  }

  @AfterAll
  static void stop() throws IOException {
    server.close();
    noBroker.close();
  }

  @BeforeEach
  void forget() {
    changes.clear();
  }

  @Test
  void theTokenBecomesACookieAndKeepsTheRestOfTheAddress() throws IOException {
    assertThat(ask("GET /page?q=a%26b&" + server.address().getQuery(), "", host))
        .startsWith("HTTP/1.1 303")
        .contains("Location: /page?q=a%26b\r\n", "HttpOnly; SameSite=Lax");
    assertThat(ask("GET /page", "", host, cookie))
        .contains("default-src 'none'", "nosniff", "no-store", "filename=\"a___.txt\"")
        .endsWith("private");
  }

  @Test
  void theCookieOpensNothingForAnotherUserOfTheMachine() throws Exception {
    String asNobody = "setpriv --reuid=65534 ";
    assumeTrue(shell(asNobody + "id -u").equals("65534\n"), "it needs root");
    String request = String.join("\r\n", "GET /page HTTP/1.0", host, cookie, "", "");
    String client =
        "bash -c 'exec 3<>/dev/tcp/127.0.0.1/%d; printf \"%s\" >&3; cat <&3'"
            .formatted(server.address().getPort(), request);

    assertThat(shell(client)).startsWith("HTTP/1.1 200");
    assertThat(shell(asNobody + client)).startsWith("HTTP/1.1 401");
  }

  @Test
  void theCookieIsNamedAfterThePortOfATunnel() throws IOException {
    assertThat(ask("GET /?" + server.address().getQuery(), "", "Host: localhost:9081"))
        .contains("Set-cookie: penstock-9081=");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/page", "/page?token=", "/page?token=guess", "/nowhere"})
  void nothingOpensWithoutTheToken(String path) throws IOException {
    assertThat(ask("GET " + path, "", host, cookie + "x"))
        .startsWith("HTTP/1.1 401")
        .doesNotContain("private", "Set-cookie", server.address().getQuery());
  }

  @ParameterizedTest
  @ValueSource(strings = {"Host: other.example", "Host: 127.0.0.1.other.example:80", "No: host"})
  void anotherHostIsRefused(String header) throws IOException {
    assertThat(ask("GET /page", "", header, cookie)).startsWith("HTTP/1.1 421");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Origin: http://other.example",
        "Origin: http://127.0.0.1:1",
        "Origin: null",
        "No: origin"
      })
  void aChangeFromAnotherOriginIsRefused(String header) throws IOException {
    assertThat(ask("POST /change", "to=x", host, cookie, header)).startsWith("HTTP/1.1 403");
    assertThat(changes).isEmpty();
  }

  @Test
  void anotherSiteMayLinkToAPageButNotEmbedIt() throws IOException {
    String site = "Sec-Fetch-Site: same-site";
    assertThat(ask("GET /page", "", host, cookie, site, "Sec-Fetch-Dest: document"))
        .startsWith("HTTP/1.1 200");
    assertThat(ask("GET /page", "", host, cookie, site, "Sec-Fetch-Dest: script"))
        .startsWith("HTTP/1.1 403");
  }

  @Test
  void aFormIsBoundedAndChecked() throws IOException {
    String origin = "Origin: http://" + server.address().getAuthority();
    assertThat(ask("POST /change", "to=" + "x".repeat(4 << 20), host, cookie, origin))
        .startsWith("HTTP/1.1 400");
    assertThat(ask("POST /change", "to=%zz", host, cookie, origin)).startsWith("HTTP/1.1 400");
    assertThat(ask("GET /change?to=x", "", host, cookie)).startsWith("HTTP/1.1 404");
    assertThat(ask("POST /change", "to=caf%C3%A9+1", host, cookie, origin))
        .startsWith("HTTP/1.1 303");
    assertThat(changes).containsExactly("café 1");
  }

  @Test
  void aRedirectStaysOnTheConsole() throws IOException {
    assertThat(ask("GET /%2Fother.example/%5C?" + server.address().getQuery(), "", host))
        .contains("Location: /%2Fother.example/%5C\r\n");
  }

  @Test
  void onlyAssetsAreServedAsAssets() throws IOException {
    assertThat(ask("GET /assets/uplot.js", "", host)).startsWith("HTTP/1.1 200").contains("uPlot");
    assertThat(ask("GET /assets/..%2FWebConsole.class", "", host)).startsWith("HTTP/1.1 404");
  }

  @Test
  void theMessageOfABugIsNotShown() throws IOException {
    assertThat(ask("GET /bug", "", host, cookie))
        .startsWith("HTTP/1.1 500")
        .doesNotContain("hunter2");
  }

  @Test
  void aTokenIsForLoopbackAlone() {
    assertThatThrownBy(() -> WebServer.requireLoopback(new InetSocketAddress(0)))
        .hasMessageContaining("needs TLS and a login");
  }

  private static String shell(String command) throws IOException {
    Process shell = new ProcessBuilder("sh", "-c", command).redirectErrorStream(true).start();
    return new String(shell.getInputStream().readAllBytes(), UTF_8);
  }

  private static String ask(String request, String body, String... headers) throws IOException {
    List<String> lines = new ArrayList<>(List.of(request + " HTTP/1.1", "Connection: close"));
    lines.addAll(List.of(headers));
    lines.addAll(List.of("Content-Length: " + body.length(), "", body));
    try (Socket socket = new Socket(LOOPBACK, server.address().getPort())) {
      socket.getOutputStream().write(String.join("\r\n", lines).getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }
}
