package io.penstock.broker;

import io.penstock.broker.api.KafkaApis;
import io.penstock.broker.api.PartitionAccess;
import io.penstock.broker.audit.ChangeLog;
import io.penstock.broker.config.NodeSettings;
import io.penstock.broker.config.Settings;
import io.penstock.broker.coordinator.FindCoordinatorApi;
import io.penstock.broker.coordinator.OtherBrokers;
import io.penstock.broker.follower.Followers;
import io.penstock.broker.group.GroupCoordinator;
import io.penstock.broker.live.LiveSettings;
import io.penstock.broker.metadata.ClusterSettings;
import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.metadata.TopicSpec;
import io.penstock.broker.metrics.MetricsServer;
import io.penstock.broker.metrics.MetricsSettings;
import io.penstock.broker.metrics.Sources;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.KafkaServer;
import io.penstock.broker.network.Listeners;
import io.penstock.broker.onesided.OneSidedService;
import io.penstock.broker.onesided.OneSidedSettings;
import io.penstock.broker.onesided.SoftRoceSetup;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.partition.Repairs;
import io.penstock.broker.partition.RollbackGuard;
import io.penstock.broker.quota.ClientQuotas;
import io.penstock.broker.quota.RequestThrottle;
import io.penstock.broker.raft.LocalBroker;
import io.penstock.broker.raft.RaftMetadataService;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.security.Security;
import io.penstock.broker.share.SharePartitions;
import io.penstock.broker.share.fetch.ShareFetchApis;
import io.penstock.broker.share.state.ShareCoordinator;
import io.penstock.broker.transaction.TransactionCoordinator;
import io.penstock.storage.folder.DataFolder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A running broker. To embed one, beside kafka-clients 4.4:
 *
 * {@snippet :
 * try (Broker broker =
 *     Broker.start(Map.of("log.dirs", folder, "listeners", "PLAINTEXT://127.0.0.1:0"))) {
 *   properties.put("bootstrap.servers", broker.bootstrapServers());
 * }
 * }
 */
public final class Broker implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Broker.class);

  private final Deque<AutoCloseable> stopOrder = new ArrayDeque<>();
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();
  private final Parts parts;

  private record Parts(Listeners listeners, TopicAdmin topics) {}

  private Broker(Settings settings) {
    try {
      parts = assemble(settings);
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  /** Checks the settings, then starts as {@link #start(Settings)} does. */
  public static Broker start(Map<String, String> settings) {
    KafkaClientsVersion.check();
    return start(BrokerSettings.of(settings));
  }

  /**
   * Starts a broker and returns once it serves clients. In a cluster that waits for a majority of
   * the voters.
   *
   * @throws org.apache.kafka.common.KafkaException if it cannot start; nothing is left running
   */
  public static Broker start(Settings settings) {
    return new Broker(settings);
  }

  /** The advertised address of the first listener, for a client's {@code bootstrap.servers}. */
  public String bootstrapServers() {
    return parts.listeners().all().getFirst().advertised().toString();
  }

  /** The same for a named listener. */
  public String bootstrapServers(String listenerName) {
    return parts.listeners().all().stream()
        .filter(listener -> listener.name().equalsIgnoreCase(listenerName))
        .map(listener -> listener.advertised().toString())
        .findAny()
        .orElseThrow(() -> new IllegalArgumentException("No listener is named " + listenerName));
  }

  /**
   * Creates a topic with the default number of replicas, and returns once it can be used. ACLs do
   * not apply.
   *
   * @throws KafkaException if the topic exists, or its name or a setting is invalid
   */
  public void createTopic(String name, int partitions, Map<String, String> settings) {
    var spec = TopicSpec.of(name, partitions, TopicSpec.DEFAULT, settings);
    try {
      var _ = parts.topics().createTopic(spec, /* validateOnly= */ false).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof KafkaException refusal ? refusal : e;
    }
  }

  /** Completes once the broker has stopped; with the reason, if it stopped by itself. */
  public CompletableFuture<Void> stopped() {
    return stopped.copy();
  }

  /** Hands leadership to other brokers, closes every connection, and flushes every log. */
  @Override
  public void close() {
    stopParts();
    stopped.complete(null);
  }

  private Parts assemble(Settings settings) {
    // Micrometer is not even loaded unless it is asked for.
    Optional<MetricsServer> metrics =
        settings.get(MetricsSettings.LISTENER).map(address -> own(MetricsServer.start(address)));
    KafkaServer server = own(new KafkaServer(settings));
    metrics.ifPresent(port -> server.observe(port.requestObserver()));
    Security security = own(new Security(settings, server.listeners()));
    // A broker that stands alone connects to no other, and so needs no login of its own.
    Map<String, ?> peerSecurity =
        settings.get(ClusterSettings.VOTERS).isEmpty() ? Map.of() : security.followerSettings();
    DataFolder folder =
        own(
            DataFolder.open(
                settings.get(NodeSettings.LOG_DIRS), settings.get(NodeSettings.NODE_ID)));
    RaftMetadataService metadata = own(joinCluster(settings, server.listeners(), security, folder));
    folder.bindCluster(metadata.clusterId());
    security.createFirstUser(metadata);
    var live =
        LiveSettings.start(BrokerSettings.SCHEMA, settings, metadata, security.certificates());
    Authorizer authorizer = security.authorizer(metadata);
    Followers followers =
        own(
            new Followers(
                settings,
                metadata,
                server.listeners().interBrokerName(),
                peerSecurity,
                settings.get(OneSidedSettings.TRANSPORTS)));
    Partitions partitions = own(Partitions.start(settings, folder, metadata, followers::follow));
    own(Repairs.start(settings, partitions, metadata, followers));

    var quotas = new ClientQuotas(() -> metadata.image().quotas());
    server.admit(address -> quotas.admits(address, System.nanoTime()));
    metadata.addListener(
        (_, image) -> server.limitConnections(image.settingsOf(metadata.brokerId(), settings)));
    server.throttle((connection, wake) -> new RequestThrottle(quotas, connection, wake));
    Apis apis = new Apis();
    own(new KafkaApis(settings, metadata, authorizer))
        .register(apis, partitions, folder, live, quotas);
    var finder = new FindCoordinatorApi(apis, metadata, authorizer);
    OtherBrokers others =
        own(new OtherBrokers(metadata, server.listeners().interBrokerName(), peerSecurity));
    ShareCoordinator shareStore =
        own(new ShareCoordinator(settings, metadata, partitions, authorizer, others));
    shareStore.register(apis, finder);
    SharePartitions shares =
        own(
            new SharePartitions(
                new SharePartitions.Dependencies(
                    settings, metadata, partitions, shareStore, others)));
    shareStore.watch(shares);
    new ShareFetchApis(settings, new PartitionAccess(metadata, partitions, authorizer), shares)
        .register(apis);
    GroupCoordinator groups =
        own(new GroupCoordinator(settings, metadata, partitions, authorizer, shareStore));
    groups.register(apis, finder);
    TransactionCoordinator transactions =
        own(
            new TransactionCoordinator(
                new TransactionCoordinator.Dependencies(
                    settings, metadata, partitions, groups, authorizer, others)));
    transactions.register(apis, finder);
    var dependencies =
        new OneSidedService.Dependencies(
            settings,
            metadata,
            partitions,
            groups,
            shares,
            authorizer,
            quotas,
            server::connections);
    OneSidedService oneSided = own(OneSidedService.start(dependencies));
    apis.registerControl(oneSided);
    ChangeLog.watch(apis, BrokerSettings.SCHEMA);
    SoftRoceSetup.start(settings, server.listeners());

    metadata.activate();
    // Once it serves, the server must stop before anything that its handlers use.
    own(server).serve(apis, security.authenticators(metadata));
    stopOrder.push(metadata::handOver);
    var sources =
        new Sources(
            settings.get(NodeSettings.LOG_DIRS),
            folder.room(),
            server,
            metadata,
            partitions,
            followers,
            groups,
            transactions,
            shareStore,
            oneSided,
            peerSecurity);
    metrics.ifPresent(port -> own(port.watch(sources)));
    var _ =
        metadata
            .failure()
            .thenAcceptAsync(this::stopBecause, Thread.ofPlatform().name("penstock-stop")::start);
    LOG.info("Broker {} is ready on {}", metadata.brokerId(), server.listeners().advertised());
    return new Parts(server.listeners(), metadata);
  }

  private static RaftMetadataService joinCluster(
      Settings settings, Listeners listeners, Security security, DataFolder folder) {
    var local =
        new LocalBroker(
            folder.metadataPath(),
            listeners.advertised(),
            folder.wasCleanShutdown(),
            !folder.keptPageCache(),
            () -> !folder.partitions().isEmpty(),
            () -> RollbackGuard.pause(folder.path()));
    return RaftMetadataService.start(settings, local, security.quorumTls().orElse(null));
  }

  private void stopBecause(KafkaException reason) {
    stopParts();
    stopped.completeExceptionally(reason);
  }

  /** Has a part closed with the broker, before all that were made earlier. */
  private <T extends AutoCloseable> T own(T part) {
    stopOrder.push(part);
    return part;
  }

  private synchronized void stopParts() {
    while (!stopOrder.isEmpty()) {
      try {
        stopOrder.pop().close();
      } catch (Exception e) {
        LOG.error("A part of the broker failed to stop", e);
      }
    }
  }
}
