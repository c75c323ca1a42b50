package io.penstock.systemtest.onesided;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.PagedParker;
import io.penstock.link.ReadLink;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.NeedsJava25;
import io.penstock.systemtest.harness.Threads;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InterruptException;
import org.junit.jupiter.api.Test;

class ShmLogTest extends OneSidedLog {
  private PartitionWriter writer;
  private PartitionReader reader;

  ShmLogTest() {
    super(Transport.SHM);
  }

  @Test
  void quietReaderIsPagedAndAsksForNothing() throws Exception {
    openPaged("paged");
    proxy.reset();

    int records = 12;
    for (int i = 0; i < records; i++) {
      readOnceAsleep(Thread::new, Threads::listensForPages);
    }

    // The request that has the broker page it may still have been on its way.
    assertThat(proxy.counts().getOrDefault("AwaitPages", 0)).isLessThan(records / 3);
  }

  @Test
  void pagedReaderHeedsAnInterruptAndAWakeup() throws Exception {
    openPaged("disturbed");
    var interrupted = new FutureTask<>(this::pollForEver);
    startAndAwait(new Thread(interrupted), Threads::listensForPages).interrupt();
    assertThatThrownBy(interrupted::get).hasCauseInstanceOf(InterruptException.class);

    var woken = new FutureTask<>(this::pollForEver);
    startAndAwait(new Thread(woken), Threads::listensForPages);
    reader.wakeup();
    assertThat(woken.get()).isZero();

    readOnceAsleep(Thread::new, Threads::listensForPages);
  }

  @Test
  @NeedsJava25
  void readerOnAVirtualThreadLeavesItsCarrierFreeAndIsStillWoken() throws Exception {
    openPaged("virtual");
    Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
    var virtual =
        (ThreadFactory)
            Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);

    for (int i = 0; i < 2; i++) {
      readOnceAsleep(virtual, thread -> thread.getState() == Thread.State.TIMED_WAITING);
      readOnceAsleep(Thread::new, Threads::listensForPages);
    }
  }

  @Test
  void feedThatIsLeftUndrainedIsNotPagedForUntilItRunsDry() throws Exception {
    TopicPartition partition = create("undrained", Map.of());
    writer = client(Map.of()).openWriter(partition);
    var parker = new PagedParker();
    try (ReadLink link = openReadLink(proxy.port())) {
      Feed feed = link.open(new FeedRequest(partition, topicId(partition), 0, -1, null), () -> {});
      proxy.reset();
      pollUntil(
          link,
          () -> !feed.next() && link.armWakeup(parker) && proxy.counts().containsKey("AwaitPages"));
      Payloads.write(writer, 0, 1, 100);
      pollUntil(link, feed::next);
      armAndSettle(link, parker);
      Payloads.write(writer, 1, 2, 100); // By its end, the agent has done all for the first.
      pollUntil(link, () -> link.armWakeup(parker));

      Payloads.write(writer, 2, 3, 100);
      Payloads.write(writer, 3, 4, 100);
      assertThat(link.armWakeup(parker)).as("nothing to wake it").isTrue();

      pollUntil(link, () -> !feed.next() && feed.highWatermark() == 4);
      armAndSettle(link, parker);
      Payloads.write(writer, 4, 5, 100);
      Machine.await("a page").until(() -> !link.armWakeup(parker));
    }
  }

  /** Returns once the broker has acted on the watches, as it has answered a later request. */
  private static void armAndSettle(ReadLink link, PagedParker parker) {
    pollUntil(link, () -> link.armWakeup(parker));
    var answered = new AtomicBoolean();
    var missing = new FeedRequest(new TopicPartition("missing", 0), Uuid.randomUuid(), 0, -1, null);
    Feed refused = link.open(missing, () -> answered.set(true));
    pollUntil(link, () -> answered.get() && link.armWakeup(parker));
    refused.close();
  }

  private static void pollUntil(ReadLink link, BooleanSupplier condition) {
    Machine.await("the link")
        .until(
            () -> {
              link.poll();
              return condition.getAsBoolean();
            });
  }

  private void openPaged(String topic) throws Exception {
    TopicPartition partition = create(topic, Map.of());
    PenstockClient client = client(Map.of());
    writer = client.openWriter(partition);
    reader = client.openReader(partition, 0);
    readOnceAsleep(Thread::new, Threads::listensForPages);
  }

  private int pollForEver() {
    return reader.poll(record -> {}, 1, Duration.ofDays(1));
  }

  private void readOnceAsleep(ThreadFactory threads, Predicate<Thread> isAsleep) throws Exception {
    long offset = reader.position();
    var read = new FutureTask<>(this::pollForEver);
    startAndAwait(threads.newThread(read), isAsleep);
    Payloads.write(writer, offset, offset + 1, 100);
    assertThat(read.get()).isOne();
  }

  private static Thread startAndAwait(Thread thread, Predicate<Thread> isAsleep) {
    thread.start();
    // The delay keeps records further apart than the broker pages for.
    Machine.await("the reader to sleep")
        .pollDelay(Duration.ofMillis(5))
        .until(() -> isAsleep.test(thread));
    return thread;
  }
}
