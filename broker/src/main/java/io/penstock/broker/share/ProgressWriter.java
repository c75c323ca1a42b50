package io.penstock.broker.share;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.FencedStateEpochException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Stores a table, one write at a time, and confirms answers once a write has them. A write that
 * fails undoes nothing: the next has the whole state again.
 */
final class ProgressWriter {
  /** After this long without a write, more deals would only be more to repeat after a failover. */
  static final long STALL_NS = TimeUnit.SECONDS.toNanos(1);

  private static final int MAX_UNCONFIRMED = 65_536;

  private record Unconfirmed(
      Worker worker, long ticket, @Nullable ApiException refusal, long version) {}

  private final Site site;
  private final LockTable table;
  private final Runnable onStored;
  private final Consumer<ApiException> onFenced;
  private final Queue<Unconfirmed> unconfirmed = new ArrayDeque<>();

  /** The table's version that is replicated; -1 while not even its start offset is. */
  private long storedVersion;

  private long writingSinceNs;
  private boolean scheduled;
  private boolean writing;
  private boolean failing;
  private @Nullable ApiException endCause;

  ProgressWriter(
      Site site,
      LockTable table,
      boolean startIsStored,
      Runnable onStored,
      Consumer<ApiException> onFenced) {
    this.site = site;
    this.table = table;
    this.onStored = onStored;
    this.onFenced = onFenced;
    storedVersion = startIsStored ? 0 : -1;
  }

  /** Whether records may be dealt. Without a stored start, a later leader could begin past them. */
  boolean keepsUp() {
    return storedVersion >= 0 && !failing && !(writing && site.nowNs() - writingSinceNs > STALL_NS);
  }

  boolean isBehind() {
    return storedVersion < table.version();
  }

  /** Confirms an answer, or its refusal, after all earlier ones. */
  void confirm(Worker worker, long ticket, @Nullable ApiException refusal) {
    unconfirmed.add(
        new Unconfirmed(worker, ticket, refusal, refusal == null ? table.version() : -1));
    if (endCause != null) {
      settle(Long.MAX_VALUE, endCause);
    } else if (unconfirmed.size() > MAX_UNCONFIRMED) {
      settle(Long.MAX_VALUE, new TimeoutException("Too many answers wait to be stored"));
    } else {
      settle(storedVersion, null);
      writeSoon();
    }
  }

  /** Writes after the work in hand, so that it holds up no deal and takes along what follows. */
  void writeSoon() {
    if (!failing) {
      retry();
    }
  }

  /** As {@link #writeSoon}, even after a failure. For a tick, so that it can't spin. */
  void retry() {
    if (!scheduled && !writing && isBehind()) {
      scheduled = true;
      site.later(this::write);
    }
  }

  /** Fails what waits. A last write may still spare the next leader some repeats. */
  void end(ApiException cause) {
    endCause = cause;
    if (isBehind() && storedVersion >= 0 && !isFence(cause)) {
      site.write(table.snapshot(), () -> {}, _ -> {});
    }
    settle(Long.MAX_VALUE, cause);
  }

  static boolean isFence(ApiException error) {
    return error instanceof FencedLeaderEpochException
        || error instanceof FencedStateEpochException;
  }

  private void write() {
    scheduled = false;
    if (endCause == null) {
      writing = true;
      writingSinceNs = site.nowNs();
      long version = table.version();
      site.write(table.snapshot(), () -> onWritten(version), this::onFailed);
    }
  }

  private void onWritten(long version) {
    writing = false;
    failing = false;
    storedVersion = version;
    if (endCause == null) {
      settle(version, null);
      if (!unconfirmed.isEmpty()) {
        writeSoon();
      }
      onStored.run();
    }
  }

  private void onFailed(ApiException error) {
    writing = false;
    failing = true;
    if (endCause != null) {
      return;
    } else if (isFence(error)) {
      onFenced.accept(error);
    } else {
      site.remind();
      // Only those that wait now: an answer given from a callback gets its own chance.
      for (int left = unconfirmed.size(); left > 0 && !unconfirmed.isEmpty(); left--) {
        tell(unconfirmed.remove(), error);
      }
      settle(storedVersion, null);
    }
  }

  private void settle(long version, @Nullable ApiException failure) {
    while (!unconfirmed.isEmpty() && unconfirmed.element().version() <= version) {
      tell(unconfirmed.remove(), failure);
    }
  }

  private static void tell(Unconfirmed answer, @Nullable ApiException failure) {
    answer
        .worker()
        .onConfirmed(answer.ticket(), answer.refusal() != null ? answer.refusal() : failure);
  }
}
