package io.penstock.broker.share.fetch;

import io.penstock.broker.api.PartitionAccess;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.network.Connection;
import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.share.Answers;
import io.penstock.broker.share.Seats;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ShareRequestMetadata;
import org.jspecify.annotations.Nullable;

/**
 * One member's seats at this broker. They wait for their turns between requests too, so a request
 * visits only those that had to pass, and those that have an error. Methods are for the event loop
 * unless they are synchronized.
 */
final class ShareSession {
  /** A broker may hear of a topic after its clients, but a session must not grow without end. */
  private static final int MAX_UNKNOWN_PARTITIONS = 1024;

  private final String groupId;
  private final Connection connection;
  private final PartitionAccess access;
  private final Seats seats;
  private final Map<SeatKey, SessionSeat> seated = new HashMap<>();

  /**
   * The partitions that the client fetches, and that are not known to have a seat and the right.
   */
  private final Set<SeatKey> unchecked = new LinkedHashSet<>();

  private WeakReference<ClusterImage> authorizedUnder;
  private int nextEpoch = 1;
  private int rounds;
  private boolean overgrown;

  /** Whether the last fetch had an error to tell. */
  boolean failing;

  // Under the monitor.
  private final Map<DataAgent, Queue<SessionSeat>> passed = new LinkedHashMap<>();
  private final List<SessionSeat> ended = new ArrayList<>();
  private @Nullable Round round;

  ShareSession(String groupId, Connection connection, PartitionAccess access, Seats seats) {
    this.groupId = groupId;
    this.connection = connection;
    this.access = access;
    this.seats = seats;
    authorizedUnder = new WeakReference<>(access.metadata().image());
  }

  String groupId() {
    return groupId;
  }

  Connection connection() {
    return connection;
  }

  Seats seats() {
    return seats;
  }

  /** Whether the last fetch named so many partitions that don't exist that the session must end. */
  boolean isOvergrown() {
    return overgrown;
  }

  void advance(int epoch) {
    if (epoch != nextEpoch) {
      throw Errors.INVALID_SHARE_SESSION_EPOCH.exception();
    }
    nextEpoch = ShareRequestMetadata.nextEpoch(epoch);
  }

  /** Makes a round the current one, and drops the seats that have ended since the last. */
  synchronized void begin(Round next) {
    round = next;
    for (SessionSeat seat : ended) {
      if (seated.remove(seat.key, seat) && seat.wanted) {
        unchecked.add(seat.key);
      }
    }
    ended.clear();
  }

  synchronized void add(SeatKey key) {
    SessionSeat seat = seated.get(key);
    if (seat == null || !seat.wanted) {
      unchecked.add(key);
    }
  }

  /** The seat stays, since the client may yet answer for what it holds. */
  synchronized void forget(SeatKey key) {
    unchecked.remove(key);
    SessionSeat seat = seated.get(key);
    if (seat != null) {
      seat.wanted = false;
    }
  }

  /** Has the round take answers to their seat, if the connection may give them. */
  void answer(Round current, SeatKey key, Answers answers) {
    Partition partition = find(key);
    SessionSeat seat = seated.get(key);
    if (answers.size() == 0) {
      current.settle(key, null);
    } else if (seat == null) {
      partition.requireLeader(Partition.ANY_EPOCH);
      throw SessionSeat.holdsNothing();
    } else {
      current.carry(seat, answers);
    }
  }

  /** Finds seats for the partitions that lack one, and tells the round where that fails. */
  void checkPartitions(Round current) {
    noticeAcls();
    int unknown = 0;
    for (Iterator<SeatKey> keys = unchecked.iterator(); keys.hasNext(); ) {
      SeatKey key = keys.next();
      try {
        Partition partition = find(key);
        partition.requireLeader(Partition.ANY_EPOCH);
        want(seated.computeIfAbsent(key, _ -> new SessionSeat(this, key, partition)));
        keys.remove();
      } catch (UnknownTopicIdException | UnknownTopicOrPartitionException e) {
        unknown++;
        current.onError(key, e);
      } catch (ApiException e) {
        current.onError(key, e);
      }
    }
    overgrown = unknown > MAX_UNKNOWN_PARTITIONS;
  }

  /** Releases the session's locks, and no others. */
  void close() {
    seated.values().stream()
        .collect(Collectors.groupingBy(seat -> seat.partition.agent()))
        .forEach((agent, own) -> agent.post(() -> own.forEach(SessionSeat::leave)));
    seated.clear();
    unchecked.clear();
  }

  synchronized @Nullable Round round() {
    return round;
  }

  synchronized void endRound() {
    round = null;
  }

  synchronized void pass(SessionSeat seat) {
    if (!seat.passed) {
      seat.passed = true;
      passed.computeIfAbsent(seat.partition.agent(), _ -> new ArrayDeque<>()).add(seat);
    }
  }

  /** The agents where seats have passed. They take turns to be first, which may take the budget. */
  synchronized List<DataAgent> agentsToAsk() {
    List<DataAgent> agents = new ArrayList<>(passed.keySet());
    Collections.rotate(agents, rounds++);
    agents.removeIf(agent -> passedAt(agent) == 0);
    return agents;
  }

  synchronized int passedAt(DataAgent agent) {
    Queue<SessionSeat> queue = passed.get(agent);
    return queue == null ? 0 : queue.size();
  }

  /** The seat that passed longest ago. */
  synchronized @Nullable SessionSeat takePassed(DataAgent agent) {
    Queue<SessionSeat> queue = passed.get(agent);
    SessionSeat seat = queue == null ? null : queue.poll();
    if (seat != null) {
      seat.passed = false;
    }
    return seat;
  }

  synchronized void onEnded(SessionSeat seat, ApiException cause) {
    ended.add(seat);
    if (round != null && seat.wanted) {
      round.onError(seat.key, cause);
    }
  }

  private synchronized void want(SessionSeat seat) {
    seat.wanted = true;
    pass(seat);
  }

  private void noticeAcls() {
    ClusterImage image = access.metadata().image();
    if (authorizedUnder.refersTo(image)) {
      return;
    }
    ClusterImage former = authorizedUnder.get();
    authorizedUnder = new WeakReference<>(image);
    if (access.authorizer().hasAcls() && (former == null || !former.sharesAclsWith(image))) {
      suspendAll();
    }
  }

  private synchronized void suspendAll() {
    for (SessionSeat seat : seated.values()) {
      if (seat.wanted) {
        seat.wanted = false;
        unchecked.add(seat.key);
      }
    }
  }

  private Partition find(SeatKey key) {
    return access.partition(
        access.topic(connection, AclOperation.READ, true, key.topicId(), ""), key.partition());
  }
}
