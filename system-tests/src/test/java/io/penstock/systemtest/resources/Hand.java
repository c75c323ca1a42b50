package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.Acknowledgement;
import io.penstock.link.Acknowledgement.Run;
import io.penstock.link.Delivery;
import io.penstock.link.Parker;
import io.penstock.link.ShareLink;
import io.penstock.link.Transport;
import io.penstock.link.onesided.OneSidedConnector;
import io.penstock.protocol.record.Batch;
import io.penstock.systemtest.harness.Machine;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;

/** A worker that is moved step by step, on a bare link and with no membership. It never sleeps. */
final class Hand implements ShareLink.Listener, AutoCloseable {
  record Job(TopicIdPartition partition, long offset, int deliveryCount) {}

  final ShareLink link;
  final List<Errors> confirmations = new ArrayList<>();
  final List<Errors> refusals = new ArrayList<>();
  private int answers;

  /** Its limit is strict, and its group is named after its topic. */
  Hand(ClientRuntime runtime, Node broker, String transport, List<TopicIdPartition> partitions) {
    var connector =
        new OneSidedConnector(
            Transport.valueOf(transport.toUpperCase(Locale.ROOT)), runtime.dialer());
    var worker = new ShareLink.Worker(partitions.get(0).topic(), "hand", true);
    link = connector.openShareLink(broker, worker).join();
    link.assign(partitions);
  }

  /** Takes ten jobs of a topic's first partition, asks for ten more, and says so. */
  public static void main(String[] arguments) throws InterruptedException {
    var runtime = new ClientRuntime(Site.childSettings(arguments, Site.ADMIN));
    var broker = new Node(1, arguments[0], Integer.parseInt(arguments[1]));
    var partition = new TopicIdPartition(Uuid.fromString(arguments[4]), 0, arguments[3]);
    var hand = new Hand(runtime, broker, arguments[2], List.of(partition));
    hand.takeAll(10);
    hand.link.ask(10, Integer.MAX_VALUE);
    hand.link.flush();
    System.out.println("holding");
    Thread.sleep(Long.MAX_VALUE);
  }

  /** What one ask is dealt, checked against the batches that come with it. */
  List<Job> take(int limit) {
    List<Job> jobs = new ArrayList<>();
    pollUntil(
        "jobs",
        () -> {
          for (Delivery delivery; (delivery = link.delivery()) != null; delivery.close()) {
            jobs.addAll(read(delivery));
          }
          if (jobs.isEmpty() && !link.isAsking()) {
            link.ask(limit, 500);
            link.flush();
          }
          return !jobs.isEmpty() && !link.isAsking();
        });
    assertThat(jobs).hasSizeLessThanOrEqualTo(limit);
    return jobs;
  }

  List<Job> takeAll(int count) {
    List<Job> jobs = new ArrayList<>();
    while (jobs.size() < count) {
      jobs.addAll(take(count - jobs.size()));
    }
    return jobs;
  }

  void answer(TopicIdPartition partition, List<Run> runs) {
    answers++;
    link.acknowledge(new Acknowledgement(partition, runs));
  }

  /** Answers for each job by itself. */
  void accept(List<Job> jobs) {
    for (Job job : jobs) {
      answer(job.partition(), List.of(new Run(job.offset(), job.offset(), Acknowledgement.ACCEPT)));
    }
    link.flush();
  }

  void awaitConfirmations() {
    pollUntil("confirmations", () -> confirmations.size() == answers);
  }

  void pollUntil(String what, BooleanSupplier condition) {
    long endNs = System.nanoTime() + Machine.patience().toNanos();
    for (link.poll(this); !condition.getAsBoolean(); link.poll(this)) {
      if (System.nanoTime() - endNs > 0) {
        throw new AssertionError("Still waiting for " + what + "; refusals: " + refusals);
      }
      Parker.yieldCore();
    }
  }

  @Override
  public void onConfirmed(Acknowledgement acknowledgement, short errorCode, String message) {
    confirmations.add(Errors.forCode(errorCode));
  }

  @Override
  public void onRefused(TopicIdPartition partition, short errorCode, String message) {
    refusals.add(Errors.forCode(errorCode));
  }

  @Override
  public void close() {
    link.close();
  }

  private static List<Job> read(Delivery delivery) {
    List<Long> stored = new ArrayList<>();
    while (delivery.next() == Delivery.Step.BATCH) {
      LongStream.range(
              Batch.baseOffset(delivery.buffer(), delivery.position()),
              Batch.nextOffset(delivery.buffer(), delivery.position()))
          .forEach(stored::add);
    }
    List<Job> jobs = new ArrayList<>();
    for (Delivery.Range range : delivery.ranges()) {
      for (long offset = range.firstOffset(); offset <= range.lastOffset(); offset++) {
        jobs.add(new Job(delivery.partition(), offset, range.deliveryCount()));
      }
    }
    assertThat(stored).isSorted().containsAll(jobs.stream().map(Job::offset).toList());
    return jobs;
  }
}
