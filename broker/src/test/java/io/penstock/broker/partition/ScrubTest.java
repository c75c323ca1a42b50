package io.penstock.broker.partition;

import static io.penstock.broker.partition.Partition.ANY_EPOCH;
import static io.penstock.broker.partition.ScriptedMetadata.TOPIC_ID;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.Settings;
import io.penstock.storage.folder.DataFolder;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScrubTest {
  private static final int BATCHES = 1000;
  private static final int BYTES_PER_SECOND = 1 << 20;

  @Test
  void eachStepIsPaidForByAPause(@TempDir Path path) {
    Settings settings = Settings.of(Map.of("log.scrub.bytes.per.second", "" + BYTES_PER_SECOND));
    var metadata = new ScriptedMetadata();
    try (DataFolder folder = DataFolder.open(path, 1);
        Partitions partitions = Partitions.start(settings, folder, metadata.service(), _ -> {});
        var threads = new Hurried()) {
      metadata.create(Map.of(), 1);
      Partition partition = await().until(() -> partitions.find(TOPIC_ID, 0), p -> p != null);
      long storedBytes = 0;
      for (int i = 0; i < BATCHES; i++) {
        ByteBuffer batch = Batches.of("v".repeat(4000));
        storedBytes += batch.remaining();
        partition.produce(batch, ANY_EPOCH, Acks.ALL, 60_000).join();
      }

      Scrub.start(settings, partitions.replicas(), threads);
      await().until(() -> threads.resting);

      assertThat(threads.pauses).allMatch(pause -> pause.toSeconds() < 2);
      assertThat(threads.pauses.stream().reduce(Duration.ZERO, Duration::plus))
          .isCloseTo(
              Duration.ofSeconds(storedBytes).dividedBy(BYTES_PER_SECOND), Duration.ofMillis(1));
    }
  }

  /** Notes each pause of one pass, and skips it. */
  private static final class Hurried extends ScheduledThreadPoolExecutor {
    final List<Duration> pauses = new CopyOnWriteArrayList<>();
    volatile boolean resting;

    Hurried() {
      super(1);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
      Duration pause = Duration.of(delay, unit.toChronoUnit());
      if (pause.toMinutes() > 0) {
        return super.schedule(
            () -> {
              resting = true;
            },
            0,
            unit);
      }
      pauses.add(pause);
      return super.schedule(task, 0, unit);
    }
  }
}
