package io.penstock.broker.partition;

import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.Settings;
import io.penstock.storage.folder.DataFolder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UpkeepTest {
  @Test
  void aScheduleOutlivesAnError(@TempDir Path path) {
    AtomicInteger runs = new AtomicInteger();
    try (DataFolder folder = DataFolder.open(path, 1);
        Upkeep upkeep = new Upkeep(List.of(), folder.room())) {
      upkeep.start(
          Settings.of(Map.of()),
          () -> {
            if (runs.incrementAndGet() == 1) {
              throw new UnsatisfiedLinkError("as the test asked");
            }
          },
          () -> false);

      await().until(() -> runs.get() > 1);
    }
  }
}
