package io.penstock.systemtest.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionWriter;
import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import java.util.Map;
import org.junit.jupiter.api.Test;

@RdmaTest
class RdmaLogTest extends OneSidedLog {
  RdmaLogTest() {
    super(Transport.RDMA);
  }

  @Test
  void writerWithABacklogIsNotWokenForEachBatch() {
    Map<String, Object> settings =
        Map.of(
            "batch.size", 16_384,
            "enable.idempotence", false,
            "max.in.flight.requests.per.connection", 32);
    PartitionWriter writer = client(settings).openWriter(create("ahead", Map.of()));
    Payloads.write(writer, 0, 1, 16_000);
    proxy.reset();

    int batches = 600;
    Payloads.write(writer, 1, 1 + batches, 16_000);

    int wakeUps = proxy.counts().getOrDefault("Await", 0);
    System.out.printf("%d batches took %d requests to be woken%n", batches, wakeUps);
    assertThat(wakeUps).isLessThan(batches / 2);
  }
}
