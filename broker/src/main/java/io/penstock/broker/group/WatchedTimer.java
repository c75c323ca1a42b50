package io.penstock.broker.group;

import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorTimer;

/** A shard's timer, which tells a listener the key of each time-out as it runs. */
record WatchedTimer(CoordinatorTimer<CoordinatorRecord> timer, Consumer<String> listener)
    implements CoordinatorTimer<CoordinatorRecord> {
  @Override
  public void schedule(
      String key,
      long delay,
      TimeUnit unit,
      boolean retry,
      TimeoutOperation<CoordinatorRecord> work) {
    timer.schedule(key, delay, unit, retry, watched(key, work));
  }

  @Override
  public void schedule(
      String key,
      long delay,
      TimeUnit unit,
      boolean retry,
      long backoffMs,
      TimeoutOperation<CoordinatorRecord> work) {
    timer.schedule(key, delay, unit, retry, backoffMs, watched(key, work));
  }

  @Override
  public void scheduleIfAbsent(
      String key,
      long delay,
      TimeUnit unit,
      boolean retry,
      TimeoutOperation<CoordinatorRecord> work) {
    timer.scheduleIfAbsent(key, delay, unit, retry, watched(key, work));
  }

  @Override
  public void cancel(String key) {
    timer.cancel(key);
  }

  @Override
  public boolean isScheduled(String key) {
    return timer.isScheduled(key);
  }

  private TimeoutOperation<CoordinatorRecord> watched(
      String key, TimeoutOperation<CoordinatorRecord> work) {
    return () -> {
      listener.accept(key);
      return work.generateRecords();
    };
  }
}
