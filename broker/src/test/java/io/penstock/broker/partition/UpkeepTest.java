package io.penstock.broker.partition;

import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.Settings;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class UpkeepTest {
  @Test
  void aScheduleOutlivesAnError() {
    AtomicInteger runs = new AtomicInteger();
    try (Upkeep upkeep = new Upkeep(List.of(), new ScriptedMetadata().service())) {
      upkeep.start(
          Settings.of(Map.of()),
          () -> {
            if (runs.incrementAndGet() == 1) {
              throw new UnsatisfiedLinkError("as the test asked");
            }
          });

      await().until(() -> runs.get() > 1);
    }
  }
}
