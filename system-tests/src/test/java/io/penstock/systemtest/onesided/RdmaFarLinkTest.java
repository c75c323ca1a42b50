package io.penstock.systemtest.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import io.penstock.rdma.WorkCounts;
import io.penstock.rdma.WorkCounts.Work;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A broker beyond a network that delays, loses and reorders packets: see tools/far-link. */
@RdmaTest
@Tag("guest")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RdmaFarLinkTest {
  private static final String FAR_ADDRESS = "198.51.100.1";
  private static final int ROUND_TRIP_MS = 200;
  private static final int MAX_READ_BYTES = 256 << 10;

  /** Each record fills a batch. */
  private static final int RECORD_BYTES = 16_000;

  @RegisterExtension final Rig rig = new Rig();

  private BrokerProcess broker;

  @BeforeAll
  void startBroker() {
    farLink("up");
    rig.own(() -> farLink("down"));
    broker = rig.broker().offer(Transport.RDMA).host(FAR_ADDRESS).start();
  }

  /** A writer that waited for each answer would take a round trip for each batch. */
  @Test
  @Tag("long")
  void writesShareTheirRoundTrips() {
    int batches = 100;
    PartitionWriter writer = client().openWriter(create("written"));
    Payloads.write(writer, 0, 1, RECORD_BYTES);
    shape("delay", ROUND_TRIP_MS / 2 + "ms");

    double trips = roundTrips(() -> Payloads.write(writer, 1, 1 + batches, RECORD_BYTES));

    System.out.printf("%d batches were written in %.1f round trips%n", batches, trips);
    assertThat(trips).isBetween(1.0, batches / 2.0);
  }

  /** Idempotence allows five batches for each partition. Without it, only the ring is a limit. */
  @Test
  @Tag("long")
  void writesFillABorrowedRing() {
    int batches = 400;
    Map<String, Object> settings = broker.clientSettings(Transport.RDMA);
    settings.put("batch.size", 16_384);
    settings.put("enable.idempotence", false);
    settings.put("max.in.flight.requests.per.connection", 128);
    PartitionWriter writer = rig.own(new PenstockClient(settings)).openWriter(create("deep"));
    Payloads.write(writer, 0, 1, RECORD_BYTES);
    shape("delay", ROUND_TRIP_MS / 2 + "ms");

    double trips = roundTrips(() -> Payloads.write(writer, 1, 1 + batches, RECORD_BYTES));

    System.out.printf("%d batches were written in %.1f round trips%n", batches, trips);
    // The writer's own ring holds four.
    assertThat(trips).isBetween(1.0, batches / 8.0);
  }

  /** Soft-RoCE itself keeps only about half a MiB on the wire, which is two or three reads. */
  @Test
  @Tag("long")
  void readsOfABacklogShareTheirRoundTrips() {
    int records = 1500;
    PenstockClient client = client();
    TopicPartition partition = create("backlog");
    Payloads.write(client.openWriter(partition), 0, records, RECORD_BYTES);
    PartitionReader reader = client.openReader(partition, records - 1);
    Payloads.read(reader, records - 1, records, RECORD_BYTES);
    shape("delay", ROUND_TRIP_MS / 2 + "ms");
    WorkCounts counts = WorkCounts.process();
    counts.resetMostReadsInFlight();
    long readsBefore = counts.count(Work.READS);

    reader.seek(0);
    double trips = roundTrips(() -> Payloads.read(reader, 0, records, RECORD_BYTES));

    long reads = counts.count(Work.READS) - readsBefore;
    System.out.printf(
        "%d reads, up to %d at once, took %.1f round trips%n",
        reads, counts.mostReadsInFlight(), trips);
    assertThat(counts.mostReadsInFlight()).isGreaterThanOrEqualTo(8);
    assertThat(trips).isBetween(1.0, 0.75 * records * RECORD_BYTES / MAX_READ_BYTES);
  }

  @Test
  void lossAndReorderingLoseAndSpoilNothing() {
    PenstockClient client = client();
    TopicPartition partition = create("lossy");
    PartitionWriter writer = client.openWriter(partition);
    PartitionReader reader = client.openReader(partition, 0);
    shape("delay", "1ms", "loss", "0.5%", "reorder", "1%", "duplicate", "0.5%");

    int end = 0;
    for (; end < 64 || farLink("dropped").strip().matches("[0-3]"); end += 32) {
      assertThat(end).as("records sent while hardly a packet was lost").isLessThan(1000);
      Payloads.write(writer, end, end + 32, RECORD_BYTES);
      Payloads.read(reader, end, end + 32, RECORD_BYTES);
    }

    assertThat(reader.highWatermark()).isEqualTo(end);
    assertThat(reader.transport()).contains(Transport.RDMA);
    client.close();
    RdmaScaleTest.awaitNoVerbsObjects(broker);
  }

  private static double roundTrips(Runnable work) {
    long startNs = System.nanoTime();
    work.run();
    return (System.nanoTime() - startNs) / 1e6 / ROUND_TRIP_MS;
  }

  private TopicPartition create(String topic) {
    broker.createTopic(topic, 1, Map.of());
    return new TopicPartition(topic, 0);
  }

  private PenstockClient client() {
    Map<String, Object> settings = broker.clientSettings(Transport.RDMA);
    settings.put("batch.size", 16_384);
    return rig.own(new PenstockClient(settings));
  }

  /** Lasts until the test ends, and ends before its clients close. */
  private void shape(String... netem) {
    rig.program(script(), "shape").arguments(netem).run();
    rig.own(() -> rig.program(script(), "shape", "delay", "0ms", "reorder", "0%").run());
  }

  private String farLink(String command) {
    return rig.program(script(), command).run().stdout();
  }

  private static String script() {
    return Machine.checkout().resolve("tools/far-link").toString();
  }
}
