package io.penstock.link.onesided;

import io.penstock.link.FeedRequest;
import io.penstock.link.FeedRequest.Follower;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.OpenRing;
import io.penstock.protocol.ring.Frame;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A follower's reports to its leader, written into rings of their own. */
final class ProgressReports {
  private static final int RING_BYTES = 64 * 1024;

  private final Frame frame = new Frame();

  /** The latest report of each feed for which the ring had no room, or had not yet arrived. */
  private final Map<FeedRequest, Long> heldBack = new LinkedHashMap<>();

  private final Watches watches;
  private final Map<RingWriter, Watches.Watch> watched = new HashMap<>();
  private @Nullable Rings rings;

  ProgressReports(LinkSession session, Requests requests, Watches watches) {
    this.watches = watches;
    requests.ask(
        new OpenRing(RING_BYTES),
        Granted.class,
        granted -> rings = new Rings(session, RING_BYTES, granted),
        failure -> {
          throw session.fail(failure);
        });
  }

  void report(FeedRequest feed, long logEndOffset) {
    if (!heldBack.isEmpty() || !write(feed, logEndOffset)) {
      heldBack.put(feed, logEndOffset);
    }
  }

  void forget(FeedRequest feed) {
    heldBack.remove(feed);
  }

  /** Sends what was held back and rings the doorbells. Returns whether all have left. */
  boolean flush() {
    if (rings == null) {
      return true;
    }
    while (!heldBack.isEmpty()) {
      Map.Entry<FeedRequest, Long> oldest = oldestHeldBack();
      if (!write(oldest.getKey(), oldest.getValue())) {
        break;
      }
      heldBack.remove(oldest.getKey());
    }
    return rings.refreshAndFlush() && heldBack.isEmpty();
  }

  /**
   * Flushes, and if reports are left, watches for the leader to consume earlier ones. Returns false
   * if the link must not sleep.
   */
  boolean armWakeup() {
    watched.values().forEach(Watches.Watch::cancel);
    if (flush() || rings == null) {
      return true;
    }
    if (!heldBack.isEmpty()) {
      RingWriter next = ringOf(oldestHeldBack().getKey());
      if (next != null && next.hasRoom(Frame.HEADER_BYTES)) {
        return false;
      }
    }
    boolean watching = false;
    for (RingWriter ring : rings.all()) {
      if (ring.hasUnconsumed()) {
        watching = true;
        watched
            .computeIfAbsent(ring, first -> watches.add(ring.lease(), () -> {}))
            .waitBeyond(ring.seen(false).progress());
      }
    }
    return watching || rings.flush();
  }

  private Map.Entry<FeedRequest, Long> oldestHeldBack() {
    return heldBack.entrySet().iterator().next();
  }

  /** Null until the broker has granted it, which wakes the link. */
  private @Nullable RingWriter ringOf(FeedRequest feed) {
    AgentRing way = rings == null ? null : rings.of(feed.topicId(), feed.partition().partition());
    return way == null ? null : way.own();
  }

  private boolean write(FeedRequest feed, long logEndOffset) {
    RingWriter ring = ringOf(feed);
    if (ring == null || !ring.hasRoom(Frame.HEADER_BYTES)) {
      return false;
    }
    Follower follower = Objects.requireNonNull(feed.follower(), "only a follower reports");
    frame.setPartition(feed.topicId(), feed.partition().partition(), feed.leaderEpoch());
    frame.setProgress(follower.replicaId(), follower.brokerEpoch(), logEndOffset);
    ring.put(frame);
    ring.publish();
    return true;
  }
}
