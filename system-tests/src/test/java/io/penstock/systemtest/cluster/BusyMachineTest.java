package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * With the default timeouts, a machine that is short of processor and disk deposes nobody, and nor
 * does a pause such as a collector's. {@code -Dbusy.rounds} makes it longer.
 */
@Tag("long")
class BusyMachineTest {
  private static final int ROUNDS = Integer.getInteger("busy.rounds", 6);
  private static final int CPU_HOGS = 4 * Runtime.getRuntime().availableProcessors();
  private static final Duration PAUSE = Duration.ofMillis(400);
  private static final int RECORDS_A_ROUND = 2000;

  @RegisterExtension static final Rig rig = new Rig();

  private volatile boolean busy = true;

  @Test
  void noBrokerIsFencedAndTheMetadataLeaderStays() throws Exception {
    Cluster cluster = rig.cluster(3).withDefaultTimeouts().start();
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(Workload.topic());
    cluster.createTopic("flood", 12, 3, Map.of("segment.bytes", "8388608", "retention.ms", "1000"));
    Workload workload = rig.own(new Workload(operator, cluster.clientSettings(Transport.SHM)));
    workload.awaitProgress();
    long term = operator.quorum().leaderEpoch();
    long fencings = logged(cluster, ") is fenced");
    long lapses = logged(cluster, "Out of touch");

    List<Child> hogs =
        Stream.generate(() -> rig.program("sh", "-c", "while :; do :; done").start())
            .limit(CPU_HOGS)
            .toList();
    Crew crew = new Crew();
    Path scratch = rig.newFolder("disk-hog").resolve("file");
    List<Thread> loads =
        List.of(
            crew.start("flood", () -> flood(cluster)),
            crew.start("disk hog", () -> writeAndForce(scratch)));
    try {
      for (int round = 0; round < ROUNDS; round++) {
        // The metadata log is forced to the same disk.
        operator.create(new NewTopic("topic-" + round, 10, (short) 3));
        workload.awaitAcknowledged(RECORDS_A_ROUND);
        BrokerProcess paused = cluster.broker(round % 3 + 1);
        paused.freeze();
        Thread.sleep(PAUSE);
        paused.thaw();
        workload.awaitProgress();
      }
    } finally {
      busy = false;
      hogs.forEach(Child::kill);
      Crew.join(loads);
    }

    crew.assertNoFailure();
    System.out.printf(
        "Beside %d busy loops: pauses %s ms, %d leases lapsed%n",
        CPU_HOGS, workload.takePausesMs(), logged(cluster, "Out of touch") - lapses);
    assertThat(operator.quorum().leaderEpoch()).as("the metadata term").isEqualTo(term);
    assertThat(logged(cluster, ") is fenced")).as("brokers fenced").isEqualTo(fencings);
    workload.finish();
  }

  /** Up to 10 MB a second, which bounds the disk that a run takes. */
  private void flood(Cluster cluster) {
    byte[] value = new byte[1000];
    try (Producer<byte[], byte[]> producer =
        ClientKind.PENSTOCK.producer(cluster.clientSettings(Transport.TCP))) {
      while (busy) {
        for (int i = 0; i < 100; i++) {
          var _ = producer.send(new ProducerRecord<>("flood", value));
        }
        LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
      }
    }
  }

  private void writeAndForce(Path file) {
    ByteBuffer block = ByteBuffer.allocateDirect(16 << 20);
    try (var channel =
        FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      while (busy) {
        channel.write(block.clear(), 0);
        channel.force(true);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static long logged(Cluster cluster, String text) {
    return cluster.brokers().stream()
        .flatMap(broker -> broker.log().lines())
        .filter(line -> line.contains(text))
        .count();
  }
}
