package io.penstock.client.consumer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.Links;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.TransportUnavailableException.Reason;
import io.penstock.link.network.Failures;
import io.penstock.link.network.Futures;
import io.penstock.link.onesided.OffsetSlots;
import io.penstock.link.onesided.OneSidedConnector;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a member's offset slots open for its generation, on the fastest transport that has any. */
final class MemberSlots {
  private static final Logger LOG = LoggerFactory.getLogger(MemberSlots.class);
  private static final long MIN_BACKOFF_NS = MILLISECONDS.toNanos(50);
  private static final long MAX_BACKOFF_NS = SECONDS.toNanos(30);

  /** A coordinator that does not answer holds up records and commits for no longer than this. */
  private static final long MAX_HOLD_NS = SECONDS.toNanos(10);

  private final Coordinator coordinator;
  private final Links links;
  private final List<OneSidedConnector> connectors;
  private final Map<TopicPartition, Integer> numbers = new HashMap<>();

  /** Each partition's last commit since the slots opened, by either way, unless it is in doubt. */
  private final Map<TopicPartition, OffsetAndMetadata> latest = new HashMap<>();

  private List<TopicPartition> partitions = List.of();
  private @Nullable ConsumerGroupMetadata member;
  private @Nullable CompletableFuture<OffsetSlots> opening;
  private @Nullable OffsetSlots slots;
  private boolean holding;
  private boolean logged;
  private long openAtNs;
  private long backoffNs;

  MemberSlots(Coordinator coordinator, ClientRuntime runtime) {
    this.coordinator = coordinator;
    this.links = runtime.links();
    Optional<Transport> named = runtime.settings().transport();
    connectors =
        Stream.of(Transport.SHM, Transport.RDMA)
            .filter(transport -> named.orElse(transport) == transport)
            .map(transport -> new OneSidedConnector(transport, runtime.dialer()))
            .toList();
  }

  /** Starts to open slots for a new generation. */
  void begin(ConsumerGroupMetadata newMember, Collection<TopicPartition> assigned) {
    end();
    if (!connectors.isEmpty() && !assigned.isEmpty()) {
      member = newMember;
      partitions = List.copyOf(assigned);
      partitions.forEach(partition -> numbers.put(partition, numbers.size()));
      backoffNs = MIN_BACKOFF_NS;
      open(true);
    }
  }

  /** Gives up the slots of this generation. */
  void end() {
    if (opening != null) {
      var unused = opening.thenAccept(OffsetSlots::close);
      opening = null;
    }
    closeSlots();
    numbers.clear();
    member = null;
    holding = false;
  }

  private void closeSlots() {
    if (slots != null) {
      slots.close();
      slots = null;
    }
    latest.clear();
  }

  /** Replaces slots that were lost. If the coordinator ended them, the generation is over. */
  void onFailure(KafkaException cause) {
    if (mayPass(cause)) {
      closeSlots();
      open(true);
    } else {
      end();
    }
  }

  private static boolean mayPass(KafkaException cause) {
    return cause instanceof RetriableException || cause instanceof TransportUnavailableException;
  }

  private void open(boolean hold) {
    ConsumerGroupMetadata identity = requireNonNull(member);
    List<TopicPartition> wanted = partitions;
    holding = hold;
    openAtNs = System.nanoTime();
    opening = coordinator.use(node -> open(node, identity, wanted, 0));
  }

  private CompletableFuture<OffsetSlots> open(
      Node node, ConsumerGroupMetadata identity, List<TopicPartition> wanted, int choice) {
    return connectors
        .get(choice)
        .openSlots(node, identity, wanted)
        .exceptionallyCompose(
            failure -> {
              if (choice + 1 < connectors.size()
                  && Failures.unwrap(failure) instanceof TransportUnavailableException first) {
                // Report the transport that might come back, rather than one that is not offered.
                return open(node, identity, wanted, choice + 1)
                    .exceptionallyCompose(
                        next -> CompletableFuture.failedFuture(isNotOffered(next) ? first : next));
              }
              return CompletableFuture.failedFuture(failure);
            });
  }

  private static boolean isNotOffered(Throwable failure) {
    return Failures.unwrap(failure) instanceof TransportUnavailableException unavailable
        && unavailable.reason() == Reason.NOT_OFFERED;
  }

  /** Takes up slots that have opened, or tries again when that is due. */
  void service(long nowNs) {
    CompletableFuture<OffsetSlots> attempt = opening;
    if (attempt == null) {
      if (slots == null && member != null && nowNs - openAtNs >= 0) {
        open(false);
      }
    } else if (attempt.isDone()) {
      opening = null;
      holding = false;
      if (attempt.isCompletedExceptionally()) {
        onRefusal(Futures.failureNow(attempt), nowNs);
      } else {
        slots = Futures.resultNow(attempt);
        backoffNs = MIN_BACKOFF_NS;
      }
    } else if (nowNs - openAtNs > MAX_HOLD_NS) {
      holding = false;
    }
  }

  private void onRefusal(KafkaException cause, long nowNs) {
    if (cause instanceof TransportUnavailableException && !logged && areOnlyCommitsSlow()) {
      logged = true;
      LOG.info("Committing by request, not by atomics: {}", cause.getMessage());
    }
    if (mayPass(cause) && !isNotOffered(cause)) {
      openAtNs = nowNs + backoffNs;
      backoffNs = Math.min(2 * backoffNs, MAX_BACKOFF_NS);
    } else {
      end();
    }
  }

  /** If records go over {@code tcp} too, the line that says why covers the commits. */
  private boolean areOnlyCommitsSlow() {
    return links.transports().stream().anyMatch(transport -> transport != Transport.TCP);
  }

  /**
   * Whether records and commits should wait for slots that are about to open. A record handed out
   * now could not be committed at once, and a request could overtake the old slots' last sweep.
   */
  boolean isHolding() {
    return holding;
  }

  /** Whether each offset either is committed already or moves its slot forward. */
  boolean takes(Commit commit) {
    if (slots == null || !commit.member.equals(member)) {
      return false;
    }
    for (var entry : commit.offsets.entrySet()) {
      Integer slot = numbers.get(entry.getKey());
      OffsetAndMetadata offset = entry.getValue();
      if (slot == null) {
        return false;
      } else if (!offset.equals(latest.get(entry.getKey()))
          && !(offset.metadata().isEmpty()
              && slots.accepts(slot, offset.offset(), offset.leaderEpoch().orElse(-1)))) {
        return false;
      }
    }
    return true;
  }

  /** Posts a commit that the slots {@link #takes take}. */
  void post(Commit commit) {
    OffsetSlots open = requireNonNull(slots);
    commit.moved = false;
    for (var entry : commit.offsets.entrySet()) {
      OffsetAndMetadata offset = entry.getValue();
      if (!offset.equals(latest.put(entry.getKey(), offset))) {
        open.commit(number(entry.getKey()), offset.offset(), offset.leaderEpoch().orElse(-1));
        commit.moved = true;
      }
    }
  }

  /** Reads the coordinator's result. Throws once the slots have ended. */
  void poll(boolean urgent) {
    requireNonNull(slots).poll(urgent);
  }

  /** Whether the last result covers a posted commit. */
  boolean isStored(Commit commit) {
    OffsetSlots open = requireNonNull(slots);
    for (var entry : commit.offsets.entrySet()) {
      int slot = number(entry.getKey());
      // An offset beyond the slot's was stored by a request, and has only been repeated.
      if (open.storedOffset(slot)
          < Math.min(entry.getValue().offset(), open.requestedOffset(slot))) {
        return false;
      }
    }
    return true;
  }

  /** False if the caller must not sleep. */
  boolean armWakeup(Runnable wakeup) {
    return requireNonNull(slots).armWakeup(wakeup);
  }

  /** Notes what a request did. After a failure, nobody knows which offset is stored. */
  void onRequested(Commit commit, boolean stored) {
    if (stored && slots != null && commit.member.equals(member)) {
      latest.putAll(commit.offsets);
    } else {
      commit.offsets.keySet().forEach(latest::remove);
    }
  }

  private int number(TopicPartition partition) {
    return requireNonNull(numbers.get(partition));
  }
}
