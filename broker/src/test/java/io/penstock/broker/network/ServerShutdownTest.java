package io.penstock.broker.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.config.Settings;
import io.penstock.broker.security.Security;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

/**
 * A server that stops while clients connect, as they do when a broker hands its partitions over.
 */
class ServerShutdownTest {
  private static final int ROUNDS = 30;
  private static final int MAX_CONNECTIONS = 100;

  @Test
  void leavesNoConnectionAndLogsNoFailure() throws Exception {
    PrintStream before = System.err;
    var log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      for (int round = 0; round < ROUNDS; round++) {
        stopWhileClientsConnect();
      }
    } finally {
      System.setErr(before);
    }
    assertThat(log.toString(UTF_8).lines()).noneMatch(line -> line.contains("[penstock-network"));
  }

  private static void stopWhileClientsConnect() throws Exception {
    Settings settings =
        Settings.of(Map.of()).with(NetworkSettings.LISTENERS, "PLAINTEXT://127.0.0.1:0");
    var server = new KafkaServer(settings);
    InetSocketAddress address = server.listeners().interBroker().address().resolve();
    List<Socket> clients = new ArrayList<>();
    try (server) {
      // They wait in the backlog, so the server is in the middle of accepting when it stops.
      for (int i = 0; i < MAX_CONNECTIONS; i++) {
        clients.add(new Socket(address.getAddress(), address.getPort()));
      }
      var firstAdmitted = new CountDownLatch(1);
      server.admit(
          _ -> {
            firstAdmitted.countDown();
            return true;
          });
      server.serve(new Apis(), new Security(settings, server.listeners()).authenticators(null));
      firstAdmitted.await();
      server.close();
      assertThat(server.connections()).isEmpty();
    } finally {
      for (Socket client : clients) {
        client.close();
      }
    }
  }
}
