package io.penstock.broker.group;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.common.runtime.CoordinatorTimer;
import org.apache.kafka.coordinator.common.runtime.CoordinatorTimer.TimeoutOperation;
import org.junit.jupiter.api.Test;

class WatchedTimerTest {
  private final Queue<TimeoutOperation<?>> due = new ArrayDeque<>();
  private final List<Long> delaysS = new ArrayList<>();
  private final List<String> expired = new ArrayList<>();
  private long lapsedS = 100;

  @Test
  void timeOutComesLaterByJustTheTimeWithoutALease() {
    var timer =
        new WatchedTimer(
            kafkasTimer(),
            () -> SECONDS.toNanos(lapsedS),
            (key, work) -> {
              expired.add(key);
              return work.generateRecords();
            });
    timer.schedule("member", 45, SECONDS, true, () -> new CoordinatorResult<>(List.of()));

    for (int lapseS : new int[] {30, 4}) {
      lapsedS += lapseS;
      due.remove().generateRecords();
    }
    assertThat(expired).isEmpty();
    due.remove().generateRecords();

    assertThat(expired).containsExactly("member");
    assertThat(delaysS).containsExactly(45L, 30L, 4L);
    assertThat(due).isEmpty();
  }

  @SuppressWarnings("unchecked")
  private CoordinatorTimer<CoordinatorRecord> kafkasTimer() {
    return (CoordinatorTimer<CoordinatorRecord>)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {CoordinatorTimer.class},
            (_, _, arguments) -> {
              delaysS.add(((TimeUnit) arguments[2]).toSeconds((long) arguments[1]));
              due.add((TimeoutOperation<?>) arguments[arguments.length - 1]);
              return null;
            });
  }
}
