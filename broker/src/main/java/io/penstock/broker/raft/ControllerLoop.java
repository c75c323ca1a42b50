package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Controller;
import io.penstock.broker.controller.Decision;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.thread.Runner;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.ThrottlingQuotaExceededException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the {@link Controller} while this broker leads: decides what has queued up, commits it as
 * one entry, and answers. Heartbeats go round the queue, so that a slow disk costs no broker its
 * lease.
 */
final class ControllerLoop implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ControllerLoop.class);
  private static final int MAX_QUEUED = 50_000;

  /** A decision takes the lock that heartbeats need, and an entry has a limit. */
  private static final int MAX_BATCH_COMMANDS = 500;

  private static final int MAX_DECISION_BYTES = RatisProperties.MAX_ENTRY_BYTES - (256 << 10);
  private static final int FULL_BATCH_BYTES = 128 << 10;

  /** The default session of 0.1.0, whose brokers grant leases of up to this length. */
  private static final long FIRST_LEVEL_LEASE_NS = TimeUnit.SECONDS.toNanos(3);

  private record Pending(Command command, CompletableFuture<PeerReply.Outcome> outcome) {}

  private final QuorumConfig config;
  private final RatisNode node;
  private final Images images;
  private final Lifelines lifelines;
  private final LeaderWatch watch;
  private final BlockingQueue<Pending> queue = new LinkedBlockingQueue<>(MAX_QUEUED);
  private final Semaphore wakeUps = new Semaphore(0);
  private final Set<Integer> probing = ConcurrentHashMap.newKeySet();
  private final Runner thread;
  private volatile boolean running = true;
  private volatile int formerLeader = -1;

  // Of the thread alone.
  private final List<Pending> batch = new ArrayList<>();
  private long waitNs;

  // Guarded by this. The image includes decisions that are not yet committed.
  private @Nullable Controller controller;
  private ClusterImage image = ClusterImage.EMPTY;
  private long term = -1;

  ControllerLoop(
      QuorumConfig config, RatisNode node, Images images, Lifelines lifelines, LeaderWatch watch) {
    this.config = config;
    this.node = node;
    this.images = images;
    this.lifelines = lifelines;
    this.watch = watch;
    this.thread =
        new Runner("penstock-controller-" + config.nodeId(), this::turn, this::onFailure, () -> {});
  }

  void start() {
    thread.start();
  }

  void onLeader(int nodeId) {
    if (nodeId != config.nodeId()) {
      formerLeader = nodeId;
    }
    wakeUps.release();
  }

  /** Looks at once whether a broker is gone, without waiting for its heartbeat to be late. */
  synchronized void onDoubt(int brokerId) {
    BrokerInfo broker = image.broker(brokerId);
    if (controller != null && broker != null && !broker.fenced()) {
      probe(controller, broker, System.nanoTime());
    }
  }

  CompletableFuture<PeerReply.Outcome> submit(Command command) {
    Pending pending = new Pending(command, new CompletableFuture<>());
    if (!queue.offer(pending)) {
      throw new ThrottlingQuotaExceededException(
          MAX_QUEUED + " metadata changes are already waiting; try again later");
    }
    if (running) {
      wakeUps.release();
    } else {
      refuseQueued();
    }
    return pending.outcome();
  }

  /** Returns the lease that the heartbeat earns. */
  long heartbeat(Heartbeat heartbeat) {
    // A successor's sessions start no earlier than the last time that a majority answered us.
    long leaseNs = config.sessionTimeoutNs() - node.quorumSilenceNs();
    long currentTerm = node.leaderTerm();
    synchronized (this) {
      if (controller == null || term != currentTerm) {
        throw CallFailures.notLeader();
      }
      boolean granted = controller.heartbeat(heartbeat, System.nanoTime());
      if (controller.hasNews()) {
        wakeUps.release();
      }
      return granted ? leaseNs : 0;
    }
  }

  @Override
  public void close() {
    running = false;
    thread.interrupt();
    thread.stopped().join();
    refuseQueued();
  }

  private boolean turn() {
    batch.clear();
    try {
      if (wakeUps.tryAcquire(waitNs, TimeUnit.NANOSECONDS)) {
        wakeUps.drainPermits();
      }
      Controller current = takeOverIfLeader();
      if (current == null) {
        refuseQueued();
        waitNs = config.heartbeatIntervalNs();
      } else {
        boolean committed = step(current);
        waitNs = committed || !queue.isEmpty() ? 0 : config.controller().tickIntervalNs();
      }
    } catch (InterruptedException e) {
      running = false;
      resign();
    } catch (IOException | ExecutionException e) {
      LOG.info("Could not commit a metadata change: {}", CallFailures.unwrap(e).toString());
      resign();
      waitNs = config.retryNs();
    }
    return running;
  }

  private void onFailure(Throwable failure) {
    LOG.error("The controller failed, and starts again from what is committed", failure);
    batch.forEach(pending -> pending.outcome().completeExceptionally(failure));
    resign();
    waitNs = config.heartbeatIntervalNs();
  }

  private @Nullable Controller takeOverIfLeader() {
    long currentTerm = node.leaderTerm();
    List<Integer> voters =
        currentTerm < 0 ? List.of() : node.voters().stream().map(Voter::id).toList();
    ClusterImage committed = images.latest();
    synchronized (this) {
      if (currentTerm < 0) {
        controller = null;
        return null;
      }
      if (controller == null || term != currentTerm || image.version() != committed.version()) {
        controller = takeOver(committed, currentTerm);
        formerLeader = -1;
        image = committed;
        term = currentTerm;
        LOG.info("Broker {} leads the metadata quorum in term {}", config.nodeId(), term);
      }
      controller.setVoters(voters);
      return controller;
    }
  }

  private Controller takeOver(ClusterImage committed, long newTerm) {
    long nowNs = System.nanoTime();
    Controller successor = new Controller(config.controller(), committed, nowNs);
    int former = formerLeader;
    if (committed.version() > 0
        && committed.level() == MetadataLevel.FIRST
        && !config.standsAlone()) {
      successor.honourLeasesUntil(nowNs + FIRST_LEVEL_LEASE_NS);
    } else if (former >= 0) {
      var _ =
          watch
              .lastLeaseStartNs(newTerm, former)
              .thenAccept(
                  startNs -> {
                    synchronized (this) {
                      startNs.ifPresent(ns -> successor.backdate(former, nowNs - ns));
                    }
                  });
    }
    return successor;
  }

  /** Returns whether anything was committed. */
  private boolean step(Controller current)
      throws IOException, ExecutionException, InterruptedException {
    List<Change> changes = new ArrayList<>();
    List<PeerReply.Outcome> outcomes = new ArrayList<>();
    int bytes = tick(current, changes);
    while (bytes < FULL_BATCH_BYTES && batch.size() < MAX_BATCH_COMMANDS) {
      Pending pending = queue.poll();
      if (pending == null) {
        break;
      }
      batch.add(pending);
      synchronized (this) {
        Decision decision = current.decide(image, pending.command(), System.nanoTime());
        int size = sizeOf(decision.records());
        if (size > MAX_DECISION_BYTES) {
          outcomes.add(
              PeerReply.Outcome.failure(
                  new PolicyViolationException(
                      "The change takes "
                          + size
                          + " bytes, but the limit is "
                          + MAX_DECISION_BYTES
                          + "; make it in parts")));
        } else {
          bytes += size;
          stage(decision, changes);
          outcomes.add(
              new PeerReply.Outcome(
                  image.version(),
                  decision.error(),
                  MetadataFormats.RECORDS.encode(decision.reply())));
        }
      }
    }
    if (!changes.isEmpty()) {
      node.commit(MetadataFormats.LOG_ENTRY.encode(changes)).get();
      changes.forEach(ControllerLoop::log);
    }
    for (int i = 0; i < batch.size(); i++) {
      batch.get(i).outcome().complete(outcomes.get(i));
    }
    return !changes.isEmpty();
  }

  private synchronized int tick(Controller current, List<Change> changes) {
    long nowNs = System.nanoTime();
    Decision decision = current.tick(image, nowNs);
    stage(decision, changes);
    current.overdue(image, nowNs).forEach(broker -> probe(current, broker, nowNs));
    return sizeOf(decision.records());
  }

  private void stage(Decision decision, List<Change> changes) {
    if (!decision.records().isEmpty()) {
      changes.add(new Change(image.version(), decision.records()));
      image = decision.applyTo(image);
    }
  }

  private void probe(Controller current, BrokerInfo broker, long nowNs) {
    HostPort address = broker.quorumAddress();
    if (address == null || broker.id() == config.nodeId() || !probing.add(broker.id())) {
      return;
    }
    var _ =
        lifelines
            .isGone(broker.id(), address, config.probeTimeoutNs())
            .thenAccept(
                gone -> {
                  if (gone) {
                    synchronized (this) {
                      current.onGone(broker, nowNs);
                    }
                    wakeUps.release();
                  }
                  probing.remove(broker.id());
                });
  }

  /** The controller's view may be ahead of the log, so it goes. Callers try again. */
  private void resign() {
    synchronized (this) {
      controller = null;
    }
    batch.forEach(pending -> pending.outcome().completeExceptionally(CallFailures.notLeader()));
  }

  private void refuseQueued() {
    for (Pending pending = queue.poll(); pending != null; pending = queue.poll()) {
      pending.outcome().completeExceptionally(CallFailures.notLeader());
    }
  }

  private static int sizeOf(List<MetadataRecord> records) {
    return records.isEmpty() ? 0 : MetadataFormats.RECORDS.encode(records).length;
  }

  private static void log(Change change) {
    for (MetadataRecord record : change.records()) {
      if (record instanceof MetadataRecord.PutBroker(BrokerInfo broker)
          && broker.quorumAddress() != null) {
        LOG.info(
            "Broker {} (epoch {}) is {}",
            broker.id(),
            broker.epoch(),
            broker.state().name().toLowerCase(Locale.ROOT));
      } else if (record instanceof MetadataRecord.Level(int level) && change.baseVersion() > 0) {
        LOG.info("Every broker reads metadata level {}, so the cluster now uses it", level);
      }
    }
  }
}
