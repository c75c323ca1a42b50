package io.penstock.console.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.console.page.Account;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class VisitsTest {
  private long nowNs;
  private final Visits visits = new Visits(() -> nowNs);
  private final Socket noBroker = new Socket();
  private Account account;

  @BeforeEach
  void open() throws IOException {
    noBroker.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
    account = new Account(Map.of("bootstrap.servers", "127.0.0.1:" + noBroker.getLocalPort()));
  }

  @AfterEach
  void close() throws IOException {
    account.close();
    noBroker.close();
  }

  @Test
  void anIdleLoginEndsAndClosesItsClients() {
    String cookie = visits.open(new Visit(account, "alice"));
    nowNs += Visits.MAX_IDLE.toNanos() + 1;

    assertThat(visits.find(cookie)).isEmpty();
    assertThatThrownBy(() -> account.timeline("lag", Map::of)).hasMessageContaining("ended");
  }

  @Test
  void aLoginEndsWithAgeHoweverBusy() {
    String cookie = visits.open(new Visit(account, "alice"));
    for (; nowNs <= Visits.MAX_AGE.toNanos(); nowNs += Duration.ofMinutes(30).toNanos()) {
      assertThat(visits.find(cookie)).isPresent();
    }
    assertThat(visits.find(cookie)).isEmpty();
  }

  @Test
  void oneUserCannotCrowdOutAnother() {
    String alice = visits.open(new Visit(account, "alice"));
    List<String> bob = many("bob");

    assertThat(visits.find(alice)).isPresent();
    assertThat(bob)
        .filteredOn(cookie -> visits.find(cookie).isPresent())
        .hasSize(Visits.MAX_FOR_A_USER);
  }

  @Test
  void sessionsAreBounded() {
    assertThat(many(null))
        .filteredOn(cookie -> visits.find(cookie).isPresent())
        .hasSize(Visits.MAX_VISITS);
  }

  private List<String> many(String user) {
    return Stream.generate(() -> visits.open(new Visit(account, user)))
        .limit(2 * Visits.MAX_VISITS)
        .toList();
  }
}
