package io.penstock.broker.api;

import static io.penstock.broker.api.FetchSessions.EVICTION_NS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.embedded.EmbeddedChannel;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import java.net.InetSocketAddress;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.FetchSessionIdNotFoundException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.Test;

/** Who gets and keeps a fetch session. The contract suite covers what a session then does. */
class FetchSessionsTest {
  private FetchSessions sessions = new FetchSessions(2, 1 << 20);
  private long nowNs;
  private long nextConnectionId;

  @Test
  void aSessionBelongsToItsConnectionAndEndsWithIt() {
    Client owner = new Client(false);
    Client other = new Client(false);
    FetchSession session = owner.open(1);

    other.sessionId = session.id();
    assertGone(other);
    other.open(1);
    assertThat(owner.add(0)).isSameAs(session);

    owner.closeQuietly();
    assertThat(session.isClosed()).isTrue();
    assertThat(new Client(false).open(1).isKept()).isTrue();
  }

  @Test
  void aConnectionHoldsOneSlotHoweverOftenItAsks() {
    Client client = new Client(false);
    FetchSession first = client.open(1);
    client.sessionId = 0;

    assertThat(client.open(1).isKept()).isTrue();
    assertThat(first.isClosed()).isTrue();
    assertThat(new Client(false).open(1).isKept()).isTrue();
  }

  @Test
  void anIdleSessionMakesWayAndABusyOneOnlyForALargerOneOnceItIsOld() {
    Client busy = new Client(false);
    Client idle = new Client(false);
    busy.open(2);
    FetchSession evicted = idle.open(9);
    assertThat(new Client(false).open(10).isKept()).isFalse();

    nowNs += EVICTION_NS + 1;
    busy.add(0);
    assertThat(new Client(false).open(1).isKept()).isTrue();
    assertGone(idle);
    assertThat(evicted.isClosed()).isTrue();

    assertThat(new Client(false).open(3).isKept()).isTrue();
    assertGone(busy);
  }

  @Test
  void aFollowerDisplacesTheSmallestConsumerAndNoConsumerDisplacesIt() {
    Client large = new Client(false);
    Client small = new Client(false);
    Client follower = new Client(true);
    large.open(9);
    small.open(5);

    assertThat(follower.open(1).isKept()).isTrue();
    assertGone(small);

    nowNs += EVICTION_NS + 1;
    large.add(0);
    follower.add(0);
    assertThat(new Client(false).open(5).isKept()).isFalse();
  }

  @Test
  void sessionsShareABudgetOfMemory() {
    sessions = new FetchSessions(10, new Client(false).open(100).heapBytes());
    Client first = new Client(false);
    Client second = new Client(false);
    first.open(60);
    assertThat(second.open(41).isKept()).isFalse();
    FetchSession growing = second.open(30);
    assertThat(second.add(40)).isSameAs(growing);

    assertThatThrownBy(() -> second.add(41)).isInstanceOf(FetchSessionIdNotFoundException.class);

    assertThat(growing.isClosed()).isTrue();
    assertThat(first.add(100).size()).isEqualTo(100);
  }

  @Test
  void withNoSlotsEveryFetchStandsAlone() {
    sessions = new FetchSessions(0, 1 << 20);
    assertThat(new Client(true).open(1).isKept()).isFalse();
  }

  private static void assertGone(Client client) {
    assertThatThrownBy(() -> client.add(0)).isInstanceOf(FetchSessionIdNotFoundException.class);
    client.channel.runPendingTasks();
  }

  private final class Client implements Connection {
    private final EmbeddedChannel channel = new EmbeddedChannel();
    private final long id = nextConnectionId++;
    private final boolean follower;
    private int sessionId;
    private int epoch = 1;

    Client(boolean follower) {
      this.follower = follower;
    }

    FetchSession open(int partitions) {
      epoch = 0;
      return add(partitions);
    }

    /** Names the first so many partitions. */
    FetchSession add(int partitions) {
      var topic = new FetchTopic().setTopic("t");
      IntStream.range(0, partitions)
          .forEach(index -> topic.partitions().add(new FetchPartition().setPartition(index)));
      var body = new FetchRequestData().setSessionId(sessionId).setSessionEpoch(epoch++);
      body.topics().add(topic);
      FetchSession session =
          sessions.sessionFor(new Request<>(this, (short) 12, "", body), follower, nowNs);
      sessionId = session.id();
      return session;
    }

    @Override
    public long id() {
      return id;
    }

    @Override
    public KafkaPrincipal principal() {
      return KafkaPrincipal.ANONYMOUS;
    }

    @Override
    public String listenerName() {
      return "PLAINTEXT";
    }

    @Override
    public SecurityProtocol securityProtocol() {
      return SecurityProtocol.PLAINTEXT;
    }

    @Override
    public InetSocketAddress localAddress() {
      return new InetSocketAddress(0);
    }

    @Override
    public InetSocketAddress remoteAddress() {
      return new InetSocketAddress(0);
    }

    @Override
    public ScheduledExecutorService eventLoop() {
      return channel.eventLoop();
    }

    @Override
    public boolean isOpen() {
      return channel.isOpen();
    }

    @Override
    public void onClose(Runnable listener) {
      channel.closeFuture().addListener(_ -> listener.run());
    }

    @Override
    public void close(String reason) {
      closeQuietly();
    }

    @Override
    public void closeQuietly() {
      channel.finishAndReleaseAll();
    }
  }
}
