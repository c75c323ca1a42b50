package io.penstock.broker.share.state;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.penstock.broker.config.Settings;
import io.penstock.broker.coordinator.FindCoordinatorApi;
import io.penstock.broker.coordinator.InternalTopic;
import io.penstock.broker.coordinator.OtherBrokers;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.share.state.StateCall.Answer;
import io.penstock.broker.share.state.StateCall.Kind;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntToLongFunction;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.CoordinatorNotAvailableException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Coordinates the share-partitions whose partition of the state topic this broker leads, and takes
 * operations on the others to their coordinators.
 */
public final class ShareCoordinator implements ShareStore, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ShareCoordinator.class);
  private static final short SERVICE = 1000;

  /** Long enough for a coordinator's failover, and well within a client's request timeout. */
  private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(10);

  private static final int MIN_RETRY_MS = 2;
  private static final int MAX_RETRY_MS = 200;

  private static final Set<Errors> FINAL =
      EnumSet.of(
          Errors.FENCED_LEADER_EPOCH,
          Errors.FENCED_STATE_EPOCH,
          Errors.UNKNOWN_TOPIC_OR_PARTITION,
          Errors.INVALID_REQUEST,
          Errors.POLICY_VIOLATION);

  private final MetadataView metadata;
  private final Authorizer authorizer;
  private final InternalTopic topic;
  private final StateShards shards;
  private final PeerService<StateCall, Answer> peers;
  private final Leaders leaders;
  private volatile boolean closed;

  /** Starts no thread until a share group needs it. Close it before the partitions. */
  public ShareCoordinator(
      Settings settings,
      MetadataService metadata,
      Partitions partitions,
      Authorizer authorizer,
      OtherBrokers brokers) {
    this.metadata = metadata;
    this.authorizer = authorizer;
    topic = new InternalTopic(metadata, ShareSettings.topic(settings), MetadataLevel.SECOND);
    shards = new StateShards(settings, topic, metadata, partitions);
    peers = new PeerService<>(SERVICE, StateCall.class, Answer.class, brokers);
    leaders = new Leaders(metadata, partitions, brokers);
  }

  /** Serves the other brokers. */
  public void register(Apis apis, FindCoordinatorApi finder) {
    finder.addForBrokers(CoordinatorType.SHARE, topic);
    peers.register(apis, authorizer, asked -> asked.stream().map(this::serve).toList());
    leaders.register(apis, authorizer);
  }

  /** Names what serves this broker's share-partitions. */
  public void watch(ShareActivity activity) {
    leaders.watch(activity);
  }

  public ShareActivity activity() {
    return leaders.activity();
  }

  @Override
  public CompletableFuture<ShareState> read(
      ShareKey key, int leaderEpoch, IntToLongFunction endOfEpoch) {
    return run(StateCall.ofLeader(Kind.READ, key, leaderEpoch, StateCall.NO_STATE))
        .thenCompose(
            found -> {
              int writer = found.writerEpoch();
              long end = writer >= 0 && writer < leaderEpoch ? endOfEpoch.applyAsLong(writer) : -1;
              ShareState valid = end < 0 ? found.state() : found.state().before(end);
              if (valid.equals(found.state())) {
                return completedFuture(found);
              }
              LOG.warn("{} goes back to offset {}, where the log has lost records", key, end);
              return run(StateCall.ofLeader(Kind.REWIND, key, leaderEpoch, valid));
            })
        .thenApply(Answer::state);
  }

  @Override
  public CompletableFuture<Void> write(ShareKey key, int leaderEpoch, ShareState progress) {
    return run(StateCall.ofLeader(Kind.WRITE, key, leaderEpoch, progress)).thenAccept(_ -> {});
  }

  /**
   * Gives a share-partition a state, unless it has one.
   *
   * @param serial higher for each of a group's creations, resets and deletions than for the last.
   *     One that arrives after a later one does nothing.
   */
  public CompletableFuture<?> create(ShareKey key, long serial, long startOffset) {
    return run(StateCall.ofGroup(Kind.CREATE, key, serial, startOffset));
  }

  /** Forgets all that was delivered, and begins at the offset. */
  public CompletableFuture<?> reset(ShareKey key, long serial, long startOffset) {
    return run(StateCall.ofGroup(Kind.RESET, key, serial, startOffset));
  }

  public CompletableFuture<?> delete(ShareKey key, long serial) {
    return run(StateCall.ofGroup(Kind.DELETE, key, serial, ShareState.NO_START));
  }

  /** The progress of each. None of the futures fails. */
  public Map<ShareKey, CompletableFuture<ShareProgress>> describe(Collection<ShareKey> keys) {
    Map<ShareKey, CompletableFuture<ShareProgress>> all = new HashMap<>();
    leaders
        .ask(keys)
        .forEach(
            (key, view) ->
                all.put(
                    key,
                    run(StateCall.ofGroup(Kind.PEEK, key, 0, ShareState.NO_START))
                        .thenCombine(view, ShareCoordinator::progressOf)
                        .exceptionally(
                            failure -> ShareProgress.unknown(Errors.forException(failure)))));
    return all;
  }

  /** The lag of the share-partitions that this broker coordinates, where it is known in time. */
  public CompletableFuture<Map<ShareKey, Long>> lags(long patienceMs) {
    Map<ShareKey, Long> lags = new ConcurrentHashMap<>();
    var each =
        shards.readEach().stream().map(shard -> shard.thenCompose(all -> addLags(all, lags)));
    return CompletableFuture.allOf(each.toArray(CompletableFuture<?>[]::new))
        .orTimeout(patienceMs, TimeUnit.MILLISECONDS)
        .handle((_, _) -> Map.copyOf(lags));
  }

  @Override
  public void close() {
    closed = true;
    shards.close();
  }

  private CompletableFuture<Void> addLags(
      Map<ShareKey, ShareState> states, Map<ShareKey, Long> lags) {
    List<CompletableFuture<?>> asked = new ArrayList<>();
    states.values().removeIf(state -> state.startOffset() == ShareState.NO_START);
    leaders
        .ask(states.keySet())
        .forEach(
            (key, answer) ->
                asked.add(
                    answer.thenAccept(
                        view -> {
                          if (view.error() == Errors.NONE) {
                            lags.put(key, view.lagOf(Objects.requireNonNull(states.get(key))));
                          }
                        })));
    return CompletableFuture.allOf(asked.toArray(CompletableFuture<?>[]::new));
  }

  private static ShareProgress progressOf(Answer stored, Leaders.View view) {
    ShareState state = stored.state();
    if (state.startOffset() == ShareState.NO_START) {
      return ShareProgress.unknown(Errors.NONE);
    } else if (view.error() != Errors.NONE) {
      return ShareProgress.unknown(view.error());
    }
    return new ShareProgress(
        Errors.NONE, state.startOffset(), stored.leaderEpoch(), view.lagOf(state), view.inFlight());
  }

  private CompletableFuture<Answer> run(StateCall operation) {
    return attempt(operation, System.nanoTime() + PATIENCE_NS, MIN_RETRY_MS);
  }

  private CompletableFuture<Answer> attempt(StateCall operation, long deadlineNs, int retryMs) {
    return route(operation)
        .thenCompose(
            answer -> {
              if (answer.error() == Errors.NONE) {
                return completedFuture(answer);
              } else if (FINAL.contains(answer.error())) {
                return failedFuture(refusal(answer.error()));
              } else if (closed || System.nanoTime() - deadlineNs >= 0) {
                return failedFuture(
                    new CoordinatorNotAvailableException(
                        "The share coordinator of " + operation.key() + " gave " + answer.error()));
              }
              return completedFuture(Math.min(2 * retryMs, MAX_RETRY_MS))
                  .thenComposeAsync(
                      nextMs -> attempt(operation, deadlineNs, nextMs),
                      CompletableFuture.delayedExecutor(retryMs, TimeUnit.MILLISECONDS));
            });
  }

  private CompletableFuture<Answer> route(StateCall operation) {
    PartitionInfo home = homeOf(operation);
    if (home == null) {
      return withoutTopic(operation);
    }
    return (home.leader() == metadata.brokerId()
            ? shards.run(home.index(), operation)
            : peers.ask(home.leader(), operation))
        .exceptionally(ShareCoordinator::answerOf);
  }

  /** Only what makes a state creates the topic. Anything else just finds no state. */
  private CompletableFuture<Answer> withoutTopic(StateCall operation) {
    return switch (operation.kind()) {
      case CREATE, RESET ->
          topic.createIfAbsent().thenApply(_ -> Answer.of(Errors.COORDINATOR_NOT_AVAILABLE));
      case READ -> completedFuture(Answer.of(Errors.UNKNOWN_TOPIC_OR_PARTITION));
      case WRITE, REWIND -> completedFuture(Answer.of(Errors.FENCED_STATE_EPOCH));
      case PEEK, DELETE -> completedFuture(Answer.DONE);
    };
  }

  private CompletableFuture<Answer> serve(StateCall operation) {
    PartitionInfo home = homeOf(operation);
    return shards
        .run(home == null ? -1 : home.index(), operation)
        .exceptionally(ShareCoordinator::answerOf);
  }

  private @Nullable PartitionInfo homeOf(StateCall operation) {
    return topic.partitionOf(operation.key().toString(), metadata.image());
  }

  /** A failure of the log or the network is never a verdict on the state, whatever its code. */
  private static Answer answerOf(Throwable failure) {
    Errors error = Errors.forException(failure);
    return Answer.of(FINAL.contains(error) ? Errors.NOT_COORDINATOR : error);
  }

  private static ApiException refusal(Errors error) {
    return error == Errors.POLICY_VIOLATION
        ? error.exception(
            "The cluster holds as many share-partitions as %s allows. Delete unused share groups, or raise it."
                .formatted(ShareSettings.MAX_STATES))
        : error.exception();
  }
}
