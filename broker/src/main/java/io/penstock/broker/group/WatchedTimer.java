package io.penstock.broker.group;

import java.util.concurrent.TimeUnit;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.common.runtime.CoordinatorTimer;

/** A shard's timer, whose time-outs run by way of a watcher. */
record WatchedTimer(CoordinatorTimer<CoordinatorRecord> timer, Watcher watcher)
    implements CoordinatorTimer<CoordinatorRecord> {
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
    timer.schedule(key, delay, unit, retry, () -> watcher.run(key, work));
  }

  @Override
  public void schedule(
      String key,
      long delay,
      TimeUnit unit,
      boolean retry,
      long backoffMs,
      TimeoutOperation<CoordinatorRecord> work) {
    timer.schedule(key, delay, unit, retry, backoffMs, () -> watcher.run(key, work));
  }

  @Override
  public void scheduleIfAbsent(
      String key,
      long delay,
      TimeUnit unit,
      boolean retry,
      TimeoutOperation<CoordinatorRecord> work) {
    timer.scheduleIfAbsent(key, delay, unit, retry, () -> watcher.run(key, work));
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
