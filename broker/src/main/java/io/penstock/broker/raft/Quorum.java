package io.penstock.broker.raft;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.thread.Runner;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.ratis.conf.Parameters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This broker's part in the metadata quorum: puts the pieces together, starts and stops them. */
final class Quorum implements RatisNode.Events, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Quorum.class);

  final QuorumConfig config;
  final Identity identity;
  final Images images;
  final LeaderLink link;
  final Discovery discovery;
  final SpaceReserve reserve;

  /** The session thread. It drops what it is given after shutdown. */
  final ScheduledExecutorService scheduler;

  /** Completes if this broker can't go on. */
  final CompletableFuture<KafkaException> failure = new CompletableFuture<>();

  private final LocalBroker local;
  private final Path dir;
  private final @Nullable PeerPort port;
  private final Lifelines lifelines = new Lifelines(this::onLifelineCut);
  private final RatisNode node;
  private final LeaderWatch watch;
  private final ControllerLoop controller;
  private final VoterChanges voterChanges;
  private final CallHandler handler;
  private volatile Runnable onNewLeader = () -> {};

  Quorum(QuorumConfig config, LocalBroker local, @Nullable QuorumTls tls) throws IOException {
    this.config = config;
    this.local = local;
    dir = local.metadataDir();
    reserve = new SpaceReserve(dir);
    reserve.release();
    identity = Identity.open(dir, config);
    images = new Images(config.nodeId());
    ScheduledThreadPoolExecutor executor =
        new ScheduledThreadPoolExecutor(
            1,
            Thread.ofPlatform().name("penstock-session-" + config.nodeId()).daemon().factory(),
            new ThreadPoolExecutor.DiscardPolicy());
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    scheduler = executor;
    Parameters parameters = new Parameters();
    port = config.standsAlone() ? null : new PeerPort(tls);
    if (port != null) {
      port.serve(parameters, this::admitRaftMessage, this::onLeaderMessage, this::handleRemote);
    }
    node = new RatisNode(config, identity, dir, parameters, images, this);
    link =
        new LeaderLink(
            config, identity, node, port, this::handleLocal, this::onSuperseded, this::onDoubt);
    watch = new LeaderWatch(config, node, link, lifelines, scheduler);
    discovery = new Discovery(config, identity, link);
    controller = new ControllerLoop(config, node, images, lifelines, watch);
    voterChanges = new VoterChanges(config, node, images, link);
    handler = new CallHandler(config, identity, node, images, controller, voterChanges, discovery);
  }

  /** Opens the port, finds or founds the cluster, and starts following its metadata. */
  void start() throws IOException {
    controller.start();
    node.start();
    discovery.settle();
    if (identity.hasVoted() && !node.hasStoredLog()) {
      throw new IOException(dir + " has lost its Raft log; " + LogDamage.WAY_OUT);
    }
    if (identity.isVoter() || node.hasStoredLog()) {
      node.openLog();
    }
    every(config.electionTimeoutNs(), "the check of the metadata log", this::tendLog);
    if (!config.standsAlone()) {
      new ImageFetcher(config, identity, node, images, link, scheduler, this::onFatal).start();
      images.addListener((_, _) -> scheduler.execute(this::keepLifelines));
      every(config.heartbeatIntervalNs(), "the check of the other brokers", this::tendPeers);
      watch.start();
      discovery.askForSuccessor();
    }
  }

  private void every(long intervalNs, String name, Runnable work) {
    Runner.every(scheduler, name, Duration.ZERO, Duration.ofNanos(intervalNs), work);
  }

  /** Sets what to run, on the session thread, when this broker's log gets a new leader. */
  void onNewLeader(Runnable task) {
    onNewLeader = task;
  }

  @Override
  public void onLeader(int nodeId) {
    controller.onLeader(nodeId);
    scheduler.execute(
        () -> {
          link.onLeader(nodeId);
          onNewLeader.run();
        });
  }

  @Override
  public void onFatal(KafkaException cause) {
    if (failure.complete(cause)) {
      LOG.error("This broker can't go on: {}", cause.getMessage());
    }
  }

  /** Has the next start follow the recovered cluster. Call it after {@link #close}. */
  void rejoin(SupersededException news) {
    local.pauseCleanup().run();
    identity.enter(news.generation(), news.voters());
    LOG.warn("The cluster was recovered from a loss of voters; rejoining it");
  }

  /**
   * Pauses cleanup on the first broker to take a lost one's place, as on the survivors: once it
   * led, they would follow its retention. Registering erases the evidence, so this comes first.
   *
   * @throws TimeoutException if no leader has sent the metadata yet
   */
  void pauseCleanupIfReplacing() {
    if (!identity.generation().lost().contains(config.nodeId()) || node.hasStoredLog()) {
      return;
    }
    CallFailures.join(
        images.reach(1).completeOnTimeout(null, config.patienceNs(), TimeUnit.NANOSECONDS));
    ClusterImage image = images.latest();
    if (image.version() == 0) {
      throw new TimeoutException("No metadata leader answered");
    }
    BrokerInfo former = image.broker(config.nodeId());
    if (former != null && former.isGivenUp()) {
      local.pauseCleanup().run();
    }
  }

  /** If this broker leads, spares the others an election timeout. */
  void passLead() {
    node.passLead();
  }

  @Override
  public void close() {
    scheduler.close();
    lifelines.close();
    link.close();
    voterChanges.close();
    controller.close();
    images.close();
    if (port != null) {
      port.close();
    }
    try {
      node.close();
    } catch (IOException e) {
      LOG.warn("The metadata log did not close cleanly", e);
    }
  }

  private void onSuperseded(PeerReply successor) {
    SupersededException news =
        SupersededException.of(identity, successor, local.holdsLogs().getAsBoolean());
    if (news.mayRejoin()) {
      failure.complete(news);
    } else {
      onFatal(news);
    }
  }

  /** Ratis closes its log for good after a failed write, but a full disk can empty again. */
  private void tendLog() {
    try {
      if (identity.isVoter()) {
        node.openLog();
        identity.markVoted();
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("Can't open the metadata log; will try again: {}", e.toString());
    }
  }

  private void tendPeers() {
    keepLifelines();
    if (node.leaderTerm() >= 0) {
      discovery.invite(images.latest().brokers(), node.voters());
    }
  }

  /** Any voter may be the next leader, and must then know at once whether the last is gone. */
  private void keepLifelines() {
    if (port != null) {
      lifelines.keep(node.isLogOpen() ? images.latest().brokers() : List.of(), port);
    }
  }

  private void onLifelineCut(int brokerId) {
    scheduler.execute(
        () -> {
          controller.onDoubt(brokerId);
          watch.onDoubt(brokerId);
        });
  }

  private void onDoubt(int brokerId) {
    watch.onDoubt(brokerId);
  }

  private void onLeaderMessage(long term) {
    node.messages().note(term, System.nanoTime());
  }

  private boolean admitRaftMessage() {
    discovery.onCalledByCluster();
    return node.isLogOpen();
  }

  private CompletableFuture<PeerReply> handleRemote(byte[] request) {
    return handler.handle(request);
  }

  private CompletableFuture<PeerReply> handleLocal(PeerCall call) {
    return handler.handle(call);
  }
}
