package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.link.onesided.ControlChannel;
import io.penstock.protocol.control.ControlReply.Holders;
import io.penstock.protocol.control.ControlRequest.ListHolders;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.resources.Hand.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.Test;

/** Workers that sleep, stop, die or lose their rights, and logs that change under them. */
interface WorkerFaultScenarios {
  Site site();

  @Test
  default void frozenOrKilledWorkerDelaysOnlyWhatItHeld() throws Exception {
    Site site = site();
    var queue = new JobQueue(site, "stopped", 1);
    queue.add(0, 10);
    Child frozen = holder(queue);
    frozen.freeze();
    // Its ask still stands, and is worth one more deal.
    queue.add(10, 30);
    Child killed = holder(queue);
    queue.add(30, 100);
    Hand hand = queue.hand(Site.ADMIN);

    List<Job> jobs = hand.takeAll(60);
    hand.accept(jobs);
    killed.kill();
    jobs.addAll(hand.takeAll(40));

    assertThat(jobs).extracting(Job::offset).doesNotHaveDuplicates();
    assertThat(jobs)
        .filteredOn(job -> job.offset() >= 40)
        .allMatch(job -> job.deliveryCount() == 1);
    assertThat(jobs).filteredOn(job -> job.offset() < 10).allMatch(job -> job.deliveryCount() > 1);
    frozen.kill();
  }

  @Test
  default void idleWorkerSendsNothingAndIsWokenByAJob() throws Exception {
    Site site = site();
    var queue = new JobQueue(site, "idle", 1);
    queue.add(0, 1);
    Hand hand = queue.hand(Site.ADMIN);
    hand.takeAll(1);
    site.proxy.reset();
    for (int i = 0; i < 3; i++) {
      hand.link.ask(1, 150);
      hand.link.flush();
      sleepWhileAsking(hand);
    }
    // If this thread is held up between two asks, the first is withdrawn, and that is news.
    assertThat(site.proxy.counts().keySet()).isSubsetOf("Await", "Heartbeat");

    hand.link.ask(1, Integer.MAX_VALUE);
    hand.link.flush();
    var adding = CompletableFuture.runAsync(() -> queue.add(1, 2));
    sleepWhileAsking(hand);
    adding.join();
    assertThat(hand.link.delivery()).isNotNull();
  }

  @Test
  default void workerThatFinishesHandsBackWhatItNeverSaw() throws Exception {
    var queue = new JobQueue(site(), "unseen", 1);
    queue.add(0, 10);
    Hand leaver = queue.hand(Site.ADMIN);
    leaver.link.ask(10, Integer.MAX_VALUE);
    leaver.pollUntil("a deal", () -> leaver.link.delivery() != null);
    leaver.pollUntil("the end", leaver.link::finish);
    leaver.close();

    assertThat(queue.hand(Site.ADMIN).takeAll(10)).allMatch(job -> job.deliveryCount() == 1);
  }

  @Test
  default void longJobKeepsItsLockWhileItsSegmentIsDeleted() throws Exception {
    Site site = site();
    var queue = new JobQueue(site, "long-job", 1);
    int count = 12_000; // More than a segment.
    queue.add(0, count);
    Hand hand = queue.hand(Site.ADMIN);
    List<Job> held = hand.takeAll(1);
    assertThat(hasFirstSegment(queue)).isTrue();
    var before = Map.of(queue.first().topicPartition(), RecordsToDelete.beforeOffset(count - 10));
    site.admin.deleteRecords(before).all().get();
    Machine.await("the window to be given back, with no call to the link")
        .until(() -> !hasFirstSegment(queue) && !isHoldingDeletedSegments());

    hand.accept(held);
    List<Job> rest = hand.takeAll(10);
    assertThat(rest).allMatch(job -> job.offset() >= count - 10 && job.deliveryCount() == 1);
    hand.awaitConfirmations();
    assertThat(hand.confirmations).containsExactly(Errors.NONE);
  }

  @Test
  default void workerNeedsReadOnItsGroupAndTopicAndLosesItsRecordsWithEither() throws Exception {
    Site site = site();
    var queue = new JobQueue(site, "guarded", 1);
    queue.add(0, 1);
    var groupAcl =
        new AclBinding(
            new ResourcePattern(ResourceType.GROUP, queue.name, PatternType.LITERAL),
            new AccessControlEntry("User:ann", "*", AclOperation.READ, AclPermissionType.ALLOW));
    assertThatThrownBy(() -> queue.hand(Site.ANN))
        .hasCauseInstanceOf(GroupAuthorizationException.class);
    site.admin.createAcls(List.of(groupAcl)).all().get();
    Hand refused = queue.hand(Site.ANN);
    refused.pollUntil("a refusal", () -> !refused.refusals.isEmpty());
    assertThat(refused.refusals).containsExactly(Errors.TOPIC_AUTHORIZATION_FAILED);
    AclBinding topicAcl = site.allow(Site.ANN, AclOperation.READ, queue.first().topicPartition());

    int deliveries = 0;
    for (AclBinding acl : List.of(groupAcl, topicAcl)) {
      Hand ann = queue.hand(Site.ANN);
      assertThat(ann.takeAll(1)).containsExactly(new Job(queue.first(), 0, ++deliveries));
      site.admin.deleteAcls(List.of(acl.toFilter())).all().get();
      assertThatThrownBy(() -> ann.take(1)).isInstanceOf(NetworkException.class);
      site.admin.createAcls(List.of(acl)).all().get();
    }
  }

  private Child holder(JobQueue queue) {
    Child child =
        site().child(Hand.class).arguments(queue.name, "" + queue.first().topicId()).start();
    return child.awaitStdout("holding");
  }

  private boolean hasFirstSegment(JobQueue queue) throws IOException {
    Path folder = site().disk().resolve("data/" + queue.name + "-0." + queue.first().topicId());
    try (var files = Files.newDirectoryStream(folder, "0".repeat(20) + "-*.log")) {
      return files.iterator().hasNext();
    }
  }

  private boolean isHoldingDeletedSegments() {
    try (var connection = site().runtime(Site.ADMIN).dialer().connect(site().node()).join()) {
      var reply = new ControlChannel(connection).ask(new ListHolders(), Holders.class);
      return !reply.join().holders().isEmpty();
    }
  }

  private static void sleepWhileAsking(Hand hand) {
    hand.pollUntil(
        "the ask's end",
        () -> {
          var woken = new CompletableFuture<Boolean>();
          if (hand.link.isAsking() && hand.link.armWakeup(() -> woken.complete(true))) {
            assertThat(woken).succeedsWithin(Machine.patience());
          }
          return !hand.link.isAsking();
        });
  }
}
