package io.penstock.broker.follower;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.Settings;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.partition.ScriptedMetadata;
import io.penstock.link.Connector;
import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.Links;
import io.penstock.link.ReadLink;
import io.penstock.link.ShareLink;
import io.penstock.link.Transport;
import io.penstock.link.WriteLink;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Brokers;
import io.penstock.link.network.Network;
import io.penstock.link.wire.Call;
import io.penstock.storage.folder.DataFolder;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;
import org.apache.kafka.common.protocol.MessageUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeaderCopierTest {
  private final ScriptedMetadata metadata = new ScriptedMetadata();
  private final AtomicInteger closedLinks = new AtomicInteger();
  private final AtomicInteger looks = new AtomicInteger();
  private final AtomicInteger reports = new AtomicInteger();
  private volatile boolean faulty;

  @TempDir Path path;

  @Test
  void startsOverOnANewLinkAfterAnError() {
    faulty = true;
    follow(() -> await().untilAsserted(() -> assertThat(closedLinks).hasValueGreaterThan(1)));
  }

  @Test
  void leavesAQuietPartitionAloneUnlessItIsOutOfSync() {
    follow(
        () -> {
          await().until(() -> reports.get() >= 2);
          awaitSilence();

          int before = reports.get();
          metadata.assign(2, 2);
          await().until(() -> reports.get() >= before + 2);

          metadata.assign(2, 2, 1);
          awaitSilence();
        });
  }

  @Test
  void letsGoOfTheLinkWithTheLastPartition() {
    follow(
        () -> {
          await().until(() -> reports.get() > 0);
          metadata.assign(1, 1, 2);
          await().until(() -> closedLinks.get() == 1);
        });
  }

  /** Lasts longer than the thread ever sleeps, and than the pause between repeated reports. */
  private void awaitSilence() {
    await().during(Duration.ofMillis(700)).until(() -> looks.getAndSet(0) == 0);
  }

  private void follow(Runnable scenario) {
    var settings = new ClientSettings(Map.of("bootstrap.servers", "127.0.0.1:1"));
    try (var network = new Network(settings);
        var folder = DataFolder.open(path, 1)) {
      var links = new Links(settings, List.of(new EmptyLeader()), network.scheduler());
      LeaderCopier copier =
          LeaderCopier.start(
              new Node(2, "127.0.0.1", 1),
              new FeedRequest.Follower(1, 1),
              new Peers(network, links, new EmptyLeader()),
              new ReplicationThrottles(1, Settings.of(Map.of())),
              0);
      try (var _ =
          Partitions.start(Settings.of(Map.of()), folder, metadata.service(), copier::add)) {
        metadata.create(Map.of(), 2, 1);
        scenario.run();
      } finally {
        copier.stop().join();
      }
    }
  }

  /** A leader whose log is empty. */
  private final class EmptyLeader implements Connector, ReadLink, Brokers {
    @Override
    public <R> CompletableFuture<R> call(Node broker, Call<R> call) {
      // An empty follower asks only where the log starts.
      var topic = new ListOffsetsTopicResponse().setName("orders");
      topic.partitions().add(new ListOffsetsPartitionResponse().setOffset(0));
      var reply = new ListOffsetsResponseData().setTopics(List.of(topic));
      return CompletableFuture.completedFuture(
          call.parse(MessageUtil.toByteBufferAccessor(reply, (short) call.version()).buffer()));
    }

    @Override
    public Transport transport() {
      return Transport.SHM;
    }

    @Override
    public CompletableFuture<ReadLink> openReadLink(Node broker) {
      return CompletableFuture.completedFuture(new EmptyLeader());
    }

    @Override
    public CompletableFuture<WriteLink> openWriteLink(Node broker) {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<ShareLink> openShareLink(Node broker, ShareLink.Worker worker) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Feed open(FeedRequest request, Runnable onNews) {
      return (Feed)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {Feed.class},
              (_, method, _) ->
                  switch (method.getName()) {
                    case "next" -> {
                      looks.incrementAndGet();
                      yield false;
                    }
                    case "reportProgress" -> reports.incrementAndGet();
                    default -> 0L;
                  });
    }

    @Override
    public void poll() {
      if (faulty) {
        // As a read of a mapping fails when its file has been cut short.
        throw new InternalError("as the test asked");
      }
    }

    @Override
    public boolean armWakeup(Runnable wakeup) {
      return true;
    }

    @Override
    public void close() {
      closedLinks.incrementAndGet();
    }
  }
}
