package io.penstock.broker.group;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.common.runtime.CoordinatorTimer;

/**
 * A shard's timer, whose time-outs run by way of a watcher. It stands still while the broker is
 * without its lease: members are refused then, so their silence is not theirs.
 */
record WatchedTimer(
    CoordinatorTimer<CoordinatorRecord> timer, LongSupplier lapsedNs, Watcher watcher)
    implements CoordinatorTimer<CoordinatorRecord> {
  /** What Kafka's timer waits before it repeats work that has failed. */
  private static final long BACKOFF_MS = 500;

  /** Runs the work of the time-out with this key, and may change its outcome. */
  interface Watcher {
    CoordinatorResult<Void, CoordinatorRecord> run(
        String key, TimeoutOperation<CoordinatorRecord> work);
  }

  @Override
  public void schedule(
      String key,
      long delay,
      TimeUnit unit,
      boolean retry,
      TimeoutOperation<CoordinatorRecord> work) {
    schedule(key, delay, unit, retry, BACKOFF_MS, work);
  }

  @Override
  public void schedule(
      String key,
      long delay,
      TimeUnit unit,
      boolean retry,
      long backoffMs,
      TimeoutOperation<CoordinatorRecord> work) {
    long lapsedBeforeNs = lapsedNs.getAsLong();
    TimeoutOperation<CoordinatorRecord> onceDue =
        () -> {
          long owedMs = TimeUnit.NANOSECONDS.toMillis(lapsedNs.getAsLong() - lapsedBeforeNs);
          if (owedMs == 0) {
            return watcher.run(key, work);
          }
          schedule(key, owedMs, TimeUnit.MILLISECONDS, retry, backoffMs, work);
          return new CoordinatorResult<>(List.of());
        };
    timer.schedule(key, delay, unit, retry, backoffMs, onceDue);
  }

  @Override
  public void scheduleIfAbsent(
      String key,
      long delay,
      TimeUnit unit,
      boolean retry,
      TimeoutOperation<CoordinatorRecord> work) {
    if (!isScheduled(key)) {
      schedule(key, delay, unit, retry, work);
    }
  }

  @Override
  public void cancel(String key) {
    timer.cancel(key);
  }

  @Override
  public boolean isScheduled(String key) {
    return timer.isScheduled(key);
  }
}
