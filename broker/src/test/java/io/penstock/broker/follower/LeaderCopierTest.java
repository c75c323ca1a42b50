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
import io.penstock.link.Transport;
import io.penstock.link.WriteLink;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.ConnectionPool;
import io.penstock.link.network.Network;
import io.penstock.storage.folder.DataFolder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeaderCopierTest {
  private final AtomicInteger closedLinks = new AtomicInteger();

  @Test
  void startsOverOnANewLinkAfterAnError(@TempDir Path path) {
    var settings = new ClientSettings(Map.of("bootstrap.servers", "127.0.0.1:1"));
    var metadata = new ScriptedMetadata();
    try (var network = new Network(settings);
        var folder = DataFolder.open(path, 1)) {
      var links = new Links(settings, List.of(new Faulty()), network.scheduler());
      LeaderCopier copier =
          LeaderCopier.start(
              new Node(2, "127.0.0.1", 1),
              new FeedRequest.Follower(1, 1),
              new Peers(network, links, new ConnectionPool(network)),
              0);
      try (var _ =
          Partitions.start(Settings.of(Map.of()), folder, metadata.service(), copier::add)) {
        metadata.create(Map.of(), 2, 1);

        await().untilAsserted(() -> assertThat(closedLinks).hasValueGreaterThan(1));
      } finally {
        copier.stop().join();
      }
    }
  }

  /** Fails as a read of a mapping does when its file has been cut short. */
  private final class Faulty implements Connector, ReadLink {
    @Override
    public Transport transport() {
      return Transport.SHM;
    }

    @Override
    public CompletableFuture<ReadLink> openReadLink(Node broker) {
      return CompletableFuture.completedFuture(new Faulty());
    }

    @Override
    public CompletableFuture<WriteLink> openWriteLink(Node broker) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Feed open(FeedRequest request, Runnable onNews) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void poll() {
      throw new InternalError("as the test asked");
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
