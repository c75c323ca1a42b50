package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PenstockShareConsumer;
import io.penstock.link.Acknowledgement;
import io.penstock.link.Acknowledgement.Run;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.OpenDesk;
import io.penstock.protocol.desk.DeskLayout;
import io.penstock.protocol.desk.Order;
import io.penstock.protocol.desk.Slip;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.Outlet;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.onesided.RawSession;
import io.penstock.systemtest.resources.Hand.Job;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Test;

/** A share group's workers take and answer for records through memory. */
interface WorkerScenarios {
  Site site();

  @Test
  default void workerSendsNoRequestPerBatchAndLeavesNothingBehind() throws Exception {
    Site site = site();
    int perPartition = 400;
    var queue = new JobQueue(site, "no-requests", Rig.AGENTS);
    queue.add(0, perPartition);
    site.awaitNoSessions();
    var brokerLedger = site.report().counts();
    var clientLedger = Ledger.process().snapshot();

    Hand hand = queue.hand(Site.ADMIN);
    site.proxy.reset();
    Set<Job> done = new HashSet<>();
    while (done.size() < Rig.AGENTS * perPartition) {
      List<Job> jobs = hand.take(4);
      assertThat(jobs).allMatch(job -> job.deliveryCount() == 1 && done.add(job));
      hand.accept(jobs);
    }
    hand.awaitConfirmations();

    Map<String, Integer> requests = site.proxy.counts();
    requests.remove("Heartbeat");
    assertThat(requests.keySet())
        .isSubsetOf("OpenDesk", "ConnectMirror", "OpenFeed", "Locate", "GrantWindow");
    assertThat(requests.values().stream().mapToInt(count -> count).sum())
        .as("requests for at least 300 deals and 1,200 answers: %s", requests)
        .isLessThan(25);
    assertThat(hand.confirmations).containsOnly(Errors.NONE);
    var offsets =
        site.admin.listShareGroupOffsets(Map.of(queue.name, new ListShareGroupOffsetsSpec()));
    assertThat(offsets.partitionsToOffsetInfo(queue.name).get().values())
        .hasSize(Rig.AGENTS)
        .allMatch(info -> info.startOffset() == perPartition);

    hand.close();
    Machine.await("everything to come back")
        .untilAsserted(
            () -> {
              assertThat(site.report().counts()).isEqualTo(brokerLedger);
              assertThat(Ledger.process().snapshot()).isEqualTo(clientLedger);
            });
    assertThat(site.connections("--audit")).containsPattern("queue_pairs +0 +0");
  }

  @Test
  default void workersOfEveryKindShareAGroupAndOnlyTheStockOneFetches() throws Exception {
    Site site = site();
    int count = 600;
    var queue = new JobQueue(site, "mixed", 1);
    queue.add(0, count);
    Map<String, Object> settings = site.settings(Site.ADMIN);
    settings.put("group.id", queue.name);
    settings.put("max.poll.records", 5);
    settings.put("share.acquire.mode", "record_limit");
    var bytes = new ByteArrayDeserializer();
    List<Long> offsets = new ArrayList<>();
    try (var stock = new KafkaShareConsumer<>(settings, bytes, bytes)) {
      stock.subscribe(List.of(queue.name));
      work(stock, offsets, 5);
      settings.put("penstock.transport", site.transport.toString());
      try (var ours = new PenstockShareConsumer<>(settings, bytes, bytes)) {
        ours.subscribe(List.of(queue.name));
        site.proxy.reset();
        work(ours, offsets, count);
        assertThat(ours.commitSync().values()).containsOnly(Optional.empty());
        assertThat(site.proxy.counts()).doesNotContainKeys("ShareFetch", "ShareAcknowledge");
      }
      assertThat(stock.commitSync().values()).containsOnly(Optional.empty());
    }
    assertThat(offsets).doesNotHaveDuplicates().hasSize(count);
  }

  @Test
  default void rubbishAtADeskDelaysOnlyWhatThatWorkerHeld() throws Exception {
    Site site = site();
    var queue = new JobQueue(site, "rubbish", 1);
    TopicIdPartition partition = queue.first();
    queue.add(0, 100);
    Hand honest = queue.hand(Site.ADMIN);
    List<Job> held = honest.takeAll(10);

    ByteBuffer noise = ByteBuffer.allocate(Slip.BYTES);
    new Random(1).nextBytes(noise.array());
    ByteBuffer lastLap = ByteBuffer.allocateDirect(Slip.BYTES);
    Order.ask(1, 1).writeTo(lastLap, 0, 0);
    record Rubbish(String reason, ByteBuffer slip, int publishedBytes) {}
    int number = 4;
    List<Rubbish> cases =
        List.of(
            new Rubbish("a damaged order", noise, Slip.BYTES),
            new Rubbish("a damaged order", lastLap, Slip.BYTES),
            new Rubbish("an impossible count of orders", noise, 7),
            new Rubbish(
                "no worker could give", slip(Order.run(0, 9, (byte) 9), number), Slip.BYTES),
            new Rubbish("count of notices", slip(Order.read(1000), number), Slip.BYTES));
    int agent = RingLayout.agentOf(partition.topicId(), 0, Rig.AGENTS);
    for (Rubbish rubbish : cases) {
      try (var raw = new RawSession(site.runtime(Site.ADMIN), site.node(), site.transport)) {
        Granted desk = raw.ask(new OpenDesk(queue.name, agent, true), Granted.class);
        Outlet outlet = raw.endpoint().attach(desk.grant().bytes()).openOutlet(DeskLayout.ORDERS);
        // Well-formed, but for records that are another's or nobody's.
        List<Order> orders =
            List.of(
                Order.join(0, partition.topicId(), 0),
                Order.run(0, 99, Acknowledgement.ACCEPT),
                Order.answer(0, 1),
                Order.answer(77, 2));
        for (int i = 0; i < number; i++) {
          outlet.write((long) i * Slip.BYTES, slip(orders.get(i), i), 0, Slip.BYTES);
        }
        outlet.write((long) number * Slip.BYTES, rubbish.slip(), 0, Slip.BYTES);
        outlet.publish((long) number * Slip.BYTES + rubbish.publishedBytes());
        outlet.flush();
        Machine.await("the connection to close").until(raw.connection().closed()::isDone);
        site.broker.process().awaitStderr(rubbish.reason());
      }
    }

    Hand greedy = queue.hand(Site.ADMIN);
    greedy.takeAll(10);
    greedy.answer(partition, List.of(new Run(0, 99, Acknowledgement.ACCEPT)));
    greedy.awaitConfirmations();
    assertThat(greedy.confirmations).containsExactly(Errors.INVALID_RECORD_STATE);
    greedy.close();

    honest.accept(held);
    List<Job> rest = honest.takeAll(90);
    assertThat(rest.stream().map(Job::offset).sorted())
        .containsExactlyElementsOf(LongStream.range(10, 100).boxed().toList());
    assertThat(rest).allMatch(job -> job.deliveryCount() == (job.offset() < 20 ? 2 : 1));
    honest.awaitConfirmations();
    assertThat(honest.confirmations).containsOnly(Errors.NONE);
  }

  @Test
  default void answersAndDealsThatOverfillTheTraysAllArrive() throws Exception {
    var queue = new JobQueue(site(), "overfull", 1);
    int count = 3 * DeskLayout.ORDER_CAPACITY;
    queue.add(0, count);
    Hand first = queue.hand(Site.ADMIN);
    List<Run> runs =
        first.takeAll(count).stream()
            .map(Job::offset)
            .map(
                at ->
                    new Run(at, at, at % 2 == 0 ? Acknowledgement.ACCEPT : Acknowledgement.RELEASE))
            .toList();
    first.answer(queue.first(), runs);
    first.link.flush(); // And it is not called again.

    Hand second = queue.hand(Site.ADMIN);
    List<Job> again = second.takeAll(count / 2);
    assertThat(again).allMatch(job -> job.offset() % 2 == 1 && job.deliveryCount() == 2);
    second.accept(again);
    second.awaitConfirmations();
    assertThat(second.confirmations).hasSize(count / 2).containsOnly(Errors.NONE);
  }

  private static void work(
      ShareConsumer<byte[], byte[]> worker, List<Long> offsets, int untilCount) {
    long endNs = System.nanoTime() + Machine.patience().toNanos();
    while (offsets.size() < untilCount) {
      assertThat(endNs - System.nanoTime()).as("time left, with %s", offsets).isPositive();
      worker.poll(Duration.ofSeconds(1)).forEach(job -> offsets.add(job.offset()));
    }
  }

  private static ByteBuffer slip(Order order, long number) {
    ByteBuffer bytes = ByteBuffer.allocateDirect(Slip.BYTES);
    order.writeTo(bytes, 0, number);
    return bytes;
  }
}
