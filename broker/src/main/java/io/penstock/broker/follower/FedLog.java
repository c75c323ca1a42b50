package io.penstock.broker.follower;

import io.penstock.broker.replication.LeaderLog;
import io.penstock.link.Feed;
import java.nio.ByteBuffer;

/** A leader's log as a client's feed shows it. The rules of replication know nothing of links. */
final class FedLog implements LeaderLog {
  private final Feed feed;
  private boolean peeked;

  FedLog(Feed feed) {
    this.feed = feed;
  }

  Feed feed() {
    return feed;
  }

  /** Whether {@link #next} has a batch to give. A feed that holds one lets its link sleep. */
  boolean peek() {
    peeked = peeked || feed.next();
    return peeked;
  }

  @Override
  public boolean next() {
    boolean found = peek();
    peeked = false;
    return found;
  }

  @Override
  public ByteBuffer buffer() {
    return feed.buffer();
  }

  @Override
  public int position() {
    return feed.position();
  }

  @Override
  public int sizeBytes() {
    return feed.sizeBytes();
  }

  @Override
  public boolean mayFollowGap() {
    return feed.mayFollowGap();
  }

  @Override
  public long highWatermark() {
    return feed.highWatermark();
  }

  @Override
  public long logStartOffset() {
    return feed.logStartOffset();
  }

  @Override
  public void confirm() {
    feed.confirm();
  }

  @Override
  public void reportProgress(long endOffset) {
    feed.reportProgress(endOffset);
  }
}
