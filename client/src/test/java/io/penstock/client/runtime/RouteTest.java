package io.penstock.client.runtime;

import static io.penstock.client.script.ScriptedCluster.repeatUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.script.ScriptedConnector;
import io.penstock.link.Fallback;
import io.penstock.link.Link;
import io.penstock.link.Links;
import io.penstock.link.Route;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.TransportUnavailableException.Reason;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RouteTest {
  private static final Node BROKER = new Node(1, "b", 1);

  private final ScriptedCluster cluster = new ScriptedCluster();
  private final Links shmOnly =
      new Links(cluster.settings, List.of(cluster.shm), cluster.scheduler);

  @AfterEach
  void close() {
    cluster.close();
  }

  private static Link awaitLink(Route<?> route) {
    repeatUntil(() -> {}, () -> route.link() != null);
    return route.link();
  }

  @Test
  void autoPassesOverATransportAndCountsWhy() {
    cluster.shm.refusal = new TransportUnavailableException(Reason.UNREACHABLE, "another host");
    try (var route = cluster.links.readRoute(BROKER, () -> {})) {
      assertThat(awaitLink(route).transport()).isEqualTo(Transport.TCP);
    }
    assertThat(cluster.links.fallbacks())
        .isEqualTo(Map.of(new Fallback(Transport.SHM, Reason.UNREACHABLE), 1L));
  }

  @Test
  void oneLineSaysWhyAutoFellBackHoweverManyLinksDo() {
    var rdma = new ScriptedConnector(Transport.RDMA);
    cluster.shm.refusal = new TransportUnavailableException(Reason.UNREACHABLE, "another host");
    rdma.refusal = new TransportUnavailableException(Reason.UNSUPPORTED, "no device");
    var links =
        new Links(cluster.settings, List.of(cluster.shm, rdma, cluster.tcp), cluster.scheduler);
    Runnable connectOften =
        () -> {
          for (int id = 1; id <= 3; id++) {
            try (var reads = links.readRoute(new Node(id, "b", id), () -> {});
                var writes = links.writeRoute(new Node(id, "b", id), () -> {})) {
              awaitLink(reads);
              awaitLink(writes);
              reads.fail(new NetworkException("the broker restarted"));
              assertThat(awaitLink(reads).transport()).isEqualTo(Transport.TCP);
            }
          }
        };

    assertThat(linesLoggedBy(connectOften))
        .containsExactly("Using tcp for broker 1. Not shm: another host. Not rdma: no device.");

    rdma.refusal = new TransportUnavailableException(Reason.EXHAUSTED, "no memory");
    assertThat(linesLoggedBy(connectOften))
        .containsExactly("Using tcp for broker 1. Not shm: another host. Not rdma: no memory.");
  }

  @Test
  void aBrokerThatDiesInMidHandshakeIsNotLoggedAsAFallback() {
    cluster.shm.refusal = new TransportUnavailableException(Reason.UNREACHABLE, "it hung up");
    cluster.tcp.refusal = new NetworkException("connection refused");
    Runnable rideOut =
        () -> {
          try (var route = cluster.links.readRoute(BROKER, () -> {})) {
            repeatUntil(route::link, () -> route.lastFailure() != null);
            cluster.shm.refusal = null;
            assertThat(awaitLink(route).transport()).isEqualTo(Transport.SHM);
          }
        };
    assertThat(linesLoggedBy(rideOut)).isEmpty();
  }

  private static List<String> linesLoggedBy(Runnable work) {
    PrintStream before = System.err;
    var log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      work.run();
    } finally {
      System.setErr(before);
    }
    String mark = Links.class.getName() + " - ";
    return log.toString(UTF_8)
        .lines()
        .filter(line -> line.contains(mark))
        .map(line -> line.substring(line.indexOf(mark) + mark.length()))
        .toList();
  }

  @Test
  void aNamedTransportFailsWithTheReason() {
    cluster.shm.refusal = new TransportUnavailableException(Reason.NOT_OFFERED, "turned off");
    try (var route = shmOnly.readRoute(BROKER, () -> {})) {
      assertThatThrownBy(() -> awaitLink(route)).hasMessage("turned off");
    }
  }

  @Test
  void aNamedTransportRidesOutARestart() {
    AtomicInteger attempts = new AtomicInteger();
    try (var route = shmOnly.writeRoute(BROKER, attempts::incrementAndGet)) {
      Link first = awaitLink(route);
      cluster.shm.refusal = new NetworkException("connection refused");
      route.fail(new TransportUnavailableException(Reason.LOST, "the peer died"));
      repeatUntil(route::link, () -> attempts.get() > 5);
      cluster.shm.refusal = null;
      assertThat(awaitLink(route)).isNotSameAs(first);
    }
  }

  @Test
  void aRefusedLoginIsThrownRatherThanPassedOver() {
    cluster.shm.refusal = new SaslAuthenticationException("wrong password");
    try (var route = cluster.links.readRoute(BROKER, () -> {})) {
      assertThatThrownBy(() -> awaitLink(route)).isInstanceOf(SaslAuthenticationException.class);
    }
    assertThat(cluster.tcp.opened).isEmpty();
  }

  @Test
  void closingLeavesNoLinkOpenWheneverItComes() throws Exception {
    for (int i = 0; i < 2000; i++) {
      cluster.links.readRoute(BROKER, () -> {}).close();
    }
    try (var route = cluster.links.readRoute(BROKER, () -> {})) {
      awaitLink(route);
    }
    cluster.scheduler.submit(() -> {}).get();
    assertThat(cluster.shm.opened).isNotEmpty().allMatch(link -> link.closed);
  }
}
