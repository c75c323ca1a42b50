package io.penstock.broker.follower;

import io.penstock.broker.replication.LeaderLog;
import io.penstock.link.Feed;
import java.nio.ByteBuffer;

/** A leader's log as a client's feed shows it. The rules of replication know nothing of links. */
record FedLog(Feed feed) implements LeaderLog {
  @Override
  public boolean next() {
    return feed.next();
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
