package io.penstock.console.server;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.penstock.console.page.Account;
import io.penstock.console.page.Routes;
import io.penstock.operations.CommandException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The JDK's HTTP server behind one of the two doors. */
public final class WebServer implements AutoCloseable {
  /** The server takes its limits only from properties, and reads them once. Times are seconds. */
  private static final Map<String, String> LIMITS =
      Map.of(
          "jdk.httpserver.maxConnections", "512",
          "sun.net.httpserver.maxReqHeaderSize", "65536",
          "sun.net.httpserver.maxReqTime", "30",
          "sun.net.httpserver.maxRspTime", "300",
          "sun.net.httpserver.nodelay", "true");

  private final HttpServer http;
  private final Door door;
  private final URI address;
  private final Visits visits = new Visits(System::nanoTime);
  private final ExecutorService requests =
      Executors.newCachedThreadPool(Thread.ofPlatform().daemon().name("console-", 0).factory());
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().daemon().name("console-sweep").factory());

  private WebServer(HttpServer http, String site, Door door, Routes routes) {
    this.http = http;
    this.door = door;
    address = URI.create(site + ":" + http.getAddress().getPort() + door.entrance());
    var _ = timer.scheduleWithFixedDelay(visits::expire, 1, 1, TimeUnit.MINUTES);
    http.createContext("/", new Reception(door, visits, routes));
    http.setExecutor(requests);
    http.start();
  }

  /** On loopback, for whoever has the token. They act with these settings. */
  public static WebServer withToken(
      InetSocketAddress listen, Map<String, Object> settings, Routes routes) throws IOException {
    requireLoopback(listen);
    LIMITS.forEach(System.getProperties()::putIfAbsent);
    String host = SiteCertificate.inUrl(listen.getHostString());
    Door door = new TokenDoor(host, new Account(settings));
    try {
      return new WebServer(HttpServer.create(listen, 0), "http://" + host, door, routes);
    } catch (IOException e) {
      door.close();
      throw e;
    }
  }

  /** Over TLS. Each user acts with these settings and their own credentials. */
  public static WebServer withLogin(
      InetSocketAddress listen,
      SiteCertificate certificate,
      Map<String, Object> settings,
      Routes routes)
      throws IOException {
    Door door = new LoginDoor(certificate, new UserSettings(settings));
    LIMITS.forEach(System.getProperties()::putIfAbsent);
    HttpsServer https = HttpsServer.create(listen, 0);
    https.setHttpsConfigurator(new HttpsConfigurator(certificate.context()));
    String host = certificate.hostFor(SiteCertificate.inUrl(listen.getHostString()));
    return new WebServer(https, "https://" + host, door, routes);
  }

  /** A token travels in clear, and stands for one identity, so it must not leave the machine. */
  public static void requireLoopback(InetSocketAddress listen) {
    if (!listen.getAddress().isLoopbackAddress()) {
      throw new CommandException(
          ("%s is not a loopback address, so the console needs TLS and a login; give"
                  + " --tls-certificate and --tls-key, or listen on 127.0.0.1")
              .formatted(listen.getHostString()));
    }
  }

  /** What to open in a browser. On loopback it holds the token. */
  public URI address() {
    return address;
  }

  @Override
  public void close() {
    http.stop(0);
    timer.shutdownNow();
    requests.shutdownNow();
    visits.endAll();
    door.close();
  }
}
