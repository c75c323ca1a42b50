package io.penstock.link.onesided;

import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest;
import io.penstock.protocol.control.ControlRequest.GrantWindow;
import io.penstock.protocol.control.ControlRequest.Locate;
import io.penstock.rdma.RemoteRegion;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * The windows that one feed leases: the one it is reading, and the one after it, which is asked for
 * early so that neither a backlog nor the tail is read with a pause.
 */
final class Windows {
  /** A leased window, or a copy of one that came with the grant. */
  record Window(ControlReply.Window grant, @Nullable RemoteRegion attached) {
    boolean isCopy() {
      return attached == null;
    }

    RemoteRegion region() {
      return Objects.requireNonNull(attached);
    }

    long start() {
      return grant.start();
    }

    long end() {
      return grant.start() + grant.lengthBytes();
    }

    boolean isOf(long segmentBaseOffset) {
      return grant.segmentBaseOffset() == segmentBaseOffset;
    }

    boolean holds(long segmentBaseOffset, long position) {
      return isOf(segmentBaseOffset) && position >= start() && position < end();
    }
  }

  private final LinkSession session;
  private final Requests requests;
  private final int feed;
  private final Runnable onAnswer;
  private final Consumer<KafkaException> onFailure;

  private @Nullable Window current;
  private @Nullable Window ahead;
  private long generation;

  /** Grows whenever the windows are dropped, so that a late reply is known for one. */
  private int round;

  private boolean asking;
  private boolean askedAhead;

  Windows(
      LinkSession session,
      Requests requests,
      int feed,
      Runnable onAnswer,
      Consumer<KafkaException> onFailure) {
    this.session = session;
    this.requests = requests;
    this.feed = feed;
    this.onAnswer = onAnswer;
    this.onFailure = onFailure;
  }

  /** The log's generation when the last {@link #locate} was answered. */
  long generation() {
    return generation;
  }

  /** The window of a segment that has been granted but not yet reached. */
  @Nullable Window ahead(long segmentBaseOffset) {
    return ahead != null && ahead.isOf(segmentBaseOffset) ? ahead : null;
  }

  boolean isAsking() {
    return asking;
  }

  /** Drops both windows, and asks where the batch with an offset is. */
  void locate(long offset, Consumer<ControlReply.Window> onLocated) {
    drop();
    ask(
        new Locate(feed, offset, session.control().takeReleases()),
        grant -> {
          generation = grant.generation();
          onLocated.accept(grant);
        },
        onFailure);
  }

  /** The window that holds a readable position, or null until the broker has granted it. */
  @Nullable Window at(long segmentBaseOffset, long position) {
    if (current != null && current.holds(segmentBaseOffset, position)) {
      return current;
    }
    release(current);
    current = null;
    askedAhead = false;
    if (ahead != null && ahead.holds(segmentBaseOffset, position)) {
      current = ahead;
    } else {
      release(ahead);
      if (!asking) {
        ask(request(segmentBaseOffset, position), granted -> {}, onFailure);
      }
    }
    ahead = null;
    return current;
  }

  /**
   * As {@link #at}, without asking: the last window that a position has reached, or null. The
   * position may have passed it too.
   */
  @Nullable Window reached(long segmentBaseOffset, long position) {
    if (ahead != null
        && ahead.isOf(segmentBaseOffset)
        && position >= ahead.start()
        && (current == null || !current.holds(segmentBaseOffset, position))) {
      release(current);
      current = ahead;
      ahead = null;
      askedAhead = false;
    }
    return current != null && current.isOf(segmentBaseOffset) ? current : null;
  }

  /** Asks, once for each window, for the one that holds a later position. */
  void prefetch(long segmentBaseOffset, long position) {
    if (!askedAhead && !asking) {
      askedAhead = true;
      // A refusal, as when the budget is tight, matters only if it is repeated when we must read.
      ask(request(segmentBaseOffset, position), granted -> {}, failure -> {});
    }
  }

  void drop() {
    release(current);
    release(ahead);
    current = null;
    ahead = null;
    asking = false;
    askedAhead = false;
    round++;
  }

  private GrantWindow request(long segmentBaseOffset, long position) {
    return new GrantWindow(
        feed, generation, segmentBaseOffset, position, session.control().takeReleases());
  }

  private void ask(
      ControlRequest request,
      Consumer<ControlReply.Window> onGranted,
      Consumer<KafkaException> onRefused) {
    int askedInRound = round;
    asking = true;
    requests.ask(
        request,
        ControlReply.Window.class,
        grant -> {
          Window window = open(grant);
          if (askedInRound != round) {
            release(window);
            return;
          }
          asking = false;
          ahead = window;
          onGranted.accept(grant);
          onAnswer.run();
        },
        failure -> {
          if (askedInRound == round) {
            asking = false;
            onRefused.accept(failure);
            onAnswer.run();
          }
        });
  }

  private @Nullable Window open(ControlReply.Window grant) {
    if (grant.lease() != 0) {
      return new Window(grant, session.endpoint().attach(grant.grant().bytes()));
    }
    return grant.lengthBytes() == 0 ? null : new Window(grant, null);
  }

  private void release(@Nullable Window window) {
    if (window != null && !window.isCopy()) {
      window.region().close();
      session.control().release(window.grant().lease());
    }
  }
}
