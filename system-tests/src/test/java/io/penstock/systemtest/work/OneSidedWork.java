package io.penstock.systemtest.work;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.rdma.WorkCounts;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.harness.Threads;
import io.penstock.systemtest.work.Work.Meter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A reader and a writer of many partitions, on whichever transport a subclass names. */
abstract class OneSidedWork {
  @RegisterExtension final Rig rig = new Rig();

  private record Costs(Work awake, Work asleep, Work writing) {}

  private final Transport transport;

  OneSidedWork(Transport transport) {
    this.transport = transport;
  }

  @Test
  void aRecordCostsAboutTheSameAmongManyPartitionsAsAmongFew() throws Exception {
    compareManyPartitionsWithFew();
  }

  final void compareManyPartitionsWithFew() throws Exception {
    Costs few = costs(Work.FEW);
    Costs many = costs(Work.MANY);

    many.awake().assertAboutTheSameAs(few.awake());
    many.asleep().assertAboutTheSameAs(few.asleep());
    many.writing().assertAboutTheSameAs(few.writing());
  }

  private Costs costs(int partitions) throws Exception {
    // A checkpoint of every log that was written would be counted too.
    var stage =
        new Stage(rig, partitions, Map.of("log.flush.offset.checkpoint.interval.ms", "3600000"));
    Work awake;
    Work asleep;
    try (var consumer = stage.consumer(transport)) {
      stage.start(consumer);
      // Among many, the way to an entry leads through a summary and the head of a table.
      var reads = new Meter("work requests", WorkCounts.process()::workRequests, 2);
      Meter[] meters = {stage.socketBytes(), Meter.allocatedBytes()};
      awake =
          transport == Transport.RDMA
              ? stage.workWhileAwake(consumer, meters[0], meters[1], reads)
              : stage.workWhileAwake(consumer, meters);
      asleep = stage.workWhileAsleep(consumer, Threads::isAsleep, meters);
    }
    return new Costs(awake, asleep, stage.workOfWriting(transport, Meter.allocatedBytes()));
  }

  @Test
  void startingTakesOneLookUpAndQuietPartitionsGetNoWindow() throws Exception {
    var stage = new Stage(rig, 300, Map.of());
    stage.sendToEach(10);
    var consumer = stage.consumer(transport);
    // Leaders first: topics whose metadata came in separate replies would be looked up apart.
    consumer.assign(stage.partitions);
    consumer.endOffsets(stage.partitions);
    stage.proxy.reset();
    stage.start(consumer);
    assertThat(stage.proxy.counts()).containsEntry("ListOffsets", 1).containsEntry("Locate", 1);

    stage.proxy.reset();
    assertThat(consumer.beginningOffsets(stage.partitions)).hasSize(300);
    assertThat(stage.proxy.counts()).containsEntry("ListOffsets", 1);
  }

  /** Reads a record of each of 200 partitions, all on the one transport. */
  void readEveryPartition(Map<String, String> brokerSettings, int valueBytes) throws Exception {
    var stage = new Stage(rig, 200, brokerSettings);
    stage.sendToEach(valueBytes);
    var consumer = stage.consumer(transport);
    consumer.assign(stage.partitions);
    consumer.seekToBeginning(stage.partitions);
    List<TopicPartition> read = new ArrayList<>();
    Machine.await("every record")
        .until(
            () -> {
              read.addAll(consumer.poll(Duration.ofMillis(100)).partitions());
              return read.size() >= stage.partitions.size();
            });

    assertThat(read).containsExactlyInAnyOrderElementsOf(stage.partitions);
    // One session, which on rdma first asks for the broker's ports.
    assertThat(stage.proxy.counts()).containsEntry("Connect", transport == Transport.RDMA ? 2 : 1);
  }
}
