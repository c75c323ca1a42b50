package io.penstock.link.onesided;

import io.penstock.link.network.Futures;
import io.penstock.protocol.Words;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.OpenAgentRing;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.TransportException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * A session's rings: one for each of the broker's agents that it writes to. The first is granted
 * before any partition is known, and the others as they are needed. Any ring may carry any
 * partition, at the cost of a hop in the broker, so the first stands in for those that are refused.
 */
final class Rings {
  private final LinkSession session;
  private final int capacityBytes;
  private final @Nullable AgentRing[] byAgent;
  private final List<RingWriter> open = new ArrayList<>();
  private final Map<Integer, CompletableFuture<Granted>> asked = new HashMap<>();
  private @Nullable AgentRing standIn;
  private boolean used;

  /** Takes the answer to an {@code OpenRing}. */
  Rings(LinkSession session, int capacityBytes, Granted first) {
    this.session = session;
    this.capacityBytes = capacityBytes;
    RemoteRegion region = session.attach(first, RingLayout.VERSION);
    long word = region.readLong(RingLayout.AGENT);
    int agent = Words.high(word);
    int agents = Words.low(word);
    if (agent < 0 || agent >= agents || agents > RingLayout.MAX_AGENTS) {
      throw new TransportException(
          TransportException.Reason.MALFORMED, "the ring is for agent " + agent + " of " + agents);
    }
    byAgent = new AgentRing[agents];
    add(new RingWriter(session, first, region, agent));
  }

  /** The way to a partition, which never changes, or null until the broker has answered. */
  @Nullable AgentRing of(Uuid topicId, int partition) {
    int agent = RingLayout.agentOf(topicId, partition, byAgent.length);
    if (byAgent[agent] == null) {
      if (asked.containsKey(agent)) {
        takeAnswers();
      } else {
        ask(agent);
      }
    }
    used = true;
    return byAgent[agent];
  }

  /** A live view. */
  List<RingWriter> all() {
    return open;
  }

  /** Returns false if bytes are held back until the broker has consumed earlier ones. */
  boolean flush() {
    boolean all = true;
    for (int i = 0; i < open.size(); i++) {
      all &= open.get(i).flush();
    }
    return all;
  }

  /** Looks how far the broker has come, and then does as {@link #flush}. */
  boolean refreshAndFlush() {
    for (int i = 0; i < open.size(); i++) {
      if (open.get(i).isBusy()) {
        open.get(i).refresh();
      }
    }
    return flush();
  }

  /** Takes the broker's answers, and says whether {@link #of} has gained by them. */
  boolean takeAnswers() {
    if (asked.isEmpty()) {
      return false;
    }
    // Grants first, since a refusal needs a ring to fall back on.
    boolean granted = asked.entrySet().removeIf(ask -> takeGrant(ask.getKey(), ask.getValue()));
    boolean refused = asked.entrySet().removeIf(ask -> takeRefusal(ask.getKey(), ask.getValue()));
    return granted || refused;
  }

  private void ask(int agent) {
    if (!used) {
      // The broker guessed wrong. A writer of one partition should not pin two rings.
      RingWriter guessed = open.remove(0);
      byAgent[guessed.agent()] = null;
      standIn = null;
      guessed.release();
    }
    var answer = session.control().ask(new OpenAgentRing(capacityBytes, agent), Granted.class);
    asked.put(agent, answer);
    var unused = answer.whenComplete((result, failure) -> session.control().wake());
  }

  private boolean takeGrant(int agent, CompletableFuture<Granted> answer) {
    if (!Futures.hasSucceeded(answer)) {
      return false;
    }
    add(new RingWriter(session, Futures.resultNow(answer), agent));
    return true;
  }

  private void add(RingWriter ring) {
    var way = new AgentRing(session, ring, open);
    byAgent[ring.agent()] = way;
    standIn = standIn == null ? way : standIn;
  }

  private boolean takeRefusal(int agent, CompletableFuture<Granted> answer) {
    if (!answer.isCompletedExceptionally()) {
      return false;
    } else if (standIn == null) {
      throw session.fail(Futures.failureNow(answer));
    }
    byAgent[agent] = standIn;
    return true;
  }
}
