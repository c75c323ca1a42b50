package io.penstock.link.onesided;

import io.penstock.protocol.control.ControlReply.Moved;
import io.penstock.protocol.control.ControlRequest.Seen;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Has the broker wake a link when the status of a drained feed changes. The broker keeps a watch
 * until it fires, so a link that goes to sleep names only the feeds that have moved meanwhile. A
 * watch that the broker answers with a page stays, so a quiet link that has a pager sends nothing,
 * but for the withdrawal of a feed that it leaves undrained.
 */
final class Watches {
  /** As many as fit in a request. */
  private static final int MAX_PER_REQUEST = 50_000;

  private static final long NONE = -1;

  private final ControlChannel control;
  private final Map<Integer, Watch> byLease = new HashMap<>();
  private final Set<Watch> unsent = new LinkedHashSet<>();
  private final Queue<Moved> answers = new ConcurrentLinkedQueue<>();
  private int unanswered;
  private boolean sentAny;
  private boolean paged;

  Watches(ControlChannel control) {
    this.control = control;
  }

  /** The watch of one feed. Each time that it fires, {@code onMoved} runs in a poll. */
  Watch add(int lease, Runnable onMoved) {
    var watch = new Watch(lease, onMoved);
    byLease.put(lease, watch);
    return watch;
  }

  /** Whether a feed has ever waited, which it does only once it has read its status. */
  boolean hasWaited() {
    return sentAny || !unsent.isEmpty();
  }

  void dispatchAnswers() {
    for (Moved moved; (moved = answers.poll()) != null; ) {
      unanswered--;
      for (Integer lease : moved.leases()) {
        Watch watch = byLease.get(lease);
        if (watch != null) {
          watch.renew();
          watch.onMoved.run();
        }
      }
    }
  }

  /**
   * Sends what the broker lacks. Returns false if the link has to poll first.
   *
   * @param hearsPages whether a page would end the sleep that follows
   */
  boolean arm(boolean hearsPages) {
    if (!answers.isEmpty()) {
      return false;
    }
    if (paged != hearsPages) {
      paged = hearsPages;
      byLease.values().forEach(Watch::onPagingChange);
    }
    List<Seen> seen = new ArrayList<>();
    while (!unsent.isEmpty() && seen.size() < MAX_PER_REQUEST) {
      Watch watch = unsent.iterator().next();
      unsent.remove(watch);
      watch.listed = false;
      if (watch.isLacking()) {
        watch.sent = watch.wanted;
        seen.add(new Seen(watch.lease, watch.sent == NONE ? Seen.WITHDRAWN : watch.sent));
      }
    }
    // An idle reader comes back after each of its own timeouts; its earlier request still stands.
    if (!seen.isEmpty() || (unanswered == 0 && sentAny)) {
      sentAny = true;
      unanswered++;
      var unused =
          control
              .watch(seen, paged)
              .thenAccept(
                  moved -> {
                    answers.add(moved);
                    control.wake();
                  });
    }
    return unsent.isEmpty();
  }

  final class Watch {
    private final int lease;
    private final Runnable onMoved;

    // Status sequences: the one that the feed waits to see passed, and the one the broker knows.
    private long wanted = NONE;
    private long sent = NONE;
    private boolean listed;

    private Watch(int lease, Runnable onMoved) {
      this.lease = lease;
      this.onMoved = onMoved;
    }

    /** For a feed that has nothing more to give under the status with this sequence. */
    void waitBeyond(long sequence) {
      wanted = sequence;
      enlist();
    }

    /** For a feed that has a batch, which its user may leave alone for long. */
    void cancel() {
      wanted = NONE;
      enlist();
    }

    void close() {
      byLease.remove(lease);
      unsent.remove(this);
    }

    private boolean isLacking() {
      return paged ? (wanted == NONE) != (sent == NONE) : wanted != NONE && wanted != sent;
    }

    private void onPagingChange() {
      if (paged && wanted == NONE) {
        enlist(); // The broker may still have it from before, and would now page for it.
      } else {
        renew();
      }
    }

    private void renew() {
      sent = NONE;
      enlist();
    }

    private void enlist() {
      if (!listed && isLacking()) {
        listed = true;
        unsent.add(this);
      }
    }
  }
}
