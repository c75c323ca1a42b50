package io.penstock.cli.connect;

import io.penstock.operations.CommandException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Fails fast where Kafka's clients would retry in silence until their timeout. */
final class BrokerProbe {
  private static final Pattern ADDRESS =
      Pattern.compile("(?:\\w+://)?\\[?([\\w.:%-]+)]?:(\\d{1,5})");
  private static final Duration MAX_CONNECT_TIME = Duration.ofSeconds(5);

  /** Lets a script start a broker and use it on the next line. */
  private static final Duration STARTING_GRACE = Duration.ofSeconds(3);

  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

  private BrokerProbe() {}

  static void requireListener(String servers, Duration timeout) throws InterruptedException {
    List<InetSocketAddress> addresses =
        Stream.of(servers.split(",")).map(String::strip).map(BrokerProbe::parse).toList();
    long deadlineNs = System.nanoTime() + Math.min(STARTING_GRACE.toNanos(), timeout.toNanos());
    int connectMs = (int) Math.min(MAX_CONNECT_TIME.toMillis(), timeout.toMillis());
    String reason = "no address";
    do {
      for (InetSocketAddress address : addresses) {
        try (Socket socket = new Socket()) {
          socket.connect(address, connectMs);
          return;
        } catch (IOException e) {
          reason = e instanceof UnknownHostException ? "unknown host" : e.getMessage();
        }
      }
      Thread.sleep(RETRY_PAUSE);
    } while (System.nanoTime() - deadlineNs < 0);
    throw new CommandException(
        "no broker at %s (%s); start one with 'penstock broker', or pass --bootstrap-server"
            .formatted(servers, reason));
  }

  private static InetSocketAddress parse(String server) {
    Matcher matcher = ADDRESS.matcher(server);
    if (!matcher.matches() || Integer.parseInt(matcher.group(2)) > 0xffff) {
      throw new CommandException(
          "'%s' is no broker address; write HOST:PORT, as in 127.0.0.1:9092".formatted(server));
    }
    return new InetSocketAddress(matcher.group(1), Integer.parseInt(matcher.group(2)));
  }
}
