package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.systemtest.onesided.Payloads;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A full disk refuses writes, serves reads, and loses nothing. */
interface FullDiskScenario {
  int RECORD_BYTES = 20_000;

  Site site();

  @Test
  @Tag("guest") // On rdma it fills the filesystem of temporary files.
  default void fullDiskRefusesWritesServesReadsAndRecovers() throws Exception {
    Site site = site();
    TopicPartition partition = site.topic("full", 1, RECORD_BYTES);
    Map<String, Object> settings = site.settings(Site.ADMIN);
    settings.putAll(
        Map.of(
            "penstock.transport",
            site.transport.toString(),
            "retries",
            0,
            "enable.idempotence",
            false));
    PartitionWriter writer = site.rig.own(new PenstockClient(settings)).openWriter(partition);
    Payloads.write(writer, 1, 2, RECORD_BYTES);
    Path ballast = site.disk().resolve("ballast");
    site.rig.own(() -> Files.deleteIfExists(ballast));
    site.rig
        .program("fallocate", "-l", "" + (site.freeBytes() - 3 * Site.MIB / 2), "" + ballast)
        .run();

    assertThatThrownBy(
            () -> {
              for (int offset = 2; offset < 2000; offset++) {
                Payloads.write(writer, offset, offset + 1, RECORD_BYTES);
              }
            })
        .isInstanceOf(KafkaStorageException.class);
    long end = writer.acknowledgedOffset() + 1;
    PenstockClient client = site.client(Site.ADMIN);
    PartitionReader reader = client.openReader(partition, 0);
    Payloads.read(reader, 0, end, RECORD_BYTES);
    assertThat(reader.highWatermark()).isEqualTo(end);

    Files.delete(ballast);
    Payloads.write(client.openWriter(partition), end, end + 60, RECORD_BYTES);
    Payloads.read(reader, end, end + 60, RECORD_BYTES);
    Payloads.read(client.openReader(partition, 0), 0, end + 60, RECORD_BYTES);
  }
}
