package io.penstock.link.onesided;

import io.penstock.link.FeedRequest;
import io.penstock.protocol.control.ControlRequest.BytesRead;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What a session's feeds have read and not yet reported. The broker sees no one-sided read, so its
 * metrics depend on this. Safe for any thread.
 */
final class ReadTallies {
  /** Well within the longest control request. */
  private static final int MAX_TAKEN = 20_000;

  /** Those that are not zero, so that a report walks no quiet partition. */
  private final Queue<Tally> due = new ConcurrentLinkedQueue<>();

  /** One feed's count. It needs no closing: it is forgotten once it has been reported. */
  final class Tally {
    private final FeedRequest feed;
    private final AtomicLong bytes = new AtomicLong();

    private Tally(FeedRequest feed) {
      this.feed = feed;
    }

    void add(int batchBytes) {
      if (bytes.getAndAdd(batchBytes) == 0) {
        due.add(this);
      }
    }
  }

  Tally newTally(FeedRequest feed) {
    return new Tally(feed);
  }

  List<BytesRead> take() {
    // All leave the queue before any is reset, since a busy feed would then be back at once.
    List<Tally> taken = new ArrayList<>();
    for (Tally tally; taken.size() < MAX_TAKEN && (tally = due.poll()) != null; ) {
      taken.add(tally);
    }
    List<BytesRead> reads = new ArrayList<>(taken.size());
    for (Tally tally : taken) {
      FeedRequest feed = tally.feed;
      reads.add(
          new BytesRead(
              feed.topicId(),
              feed.partition().partition(),
              feed.follower() != null,
              tally.bytes.getAndSet(0)));
    }
    return reads;
  }
}
