package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.client.PartitionReader;
import io.penstock.client.PenstockClient;
import io.penstock.client.PenstockConsumer;
import io.penstock.client.Transport;
import io.penstock.protocol.desk.DeskLayout;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.onesided.Payloads;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ShmResourcesTest
    implements LeakScenarios,
        DeletionScenarios,
        AccessScenarios,
        FullDiskScenario,
        WorkerScenarios,
        WorkerFaultScenarios {
  @RegisterExtension final Rig rig = new Rig();

  private Site site;

  @BeforeAll
  void start() throws IOException {
    site = new Site(rig, Transport.SHM);
  }

  @Override
  public Site site() {
    return site;
  }

  @Test
  void anotherUnixUserReadsItsTopicAndReachesNothingElse() throws Exception {
    assumeTrue(Site.isRoot(), "only root can change user");
    site.allow(Site.BOB, AclOperation.READ, site.topic("allowed", 10, 100));
    site.topic("secret", 10, 100);
    String pid = "" + site.broker.process().pid();
    Path data = site.disk().resolve("data");
    List<String> files;
    try (Stream<Path> tree = Files.walk(data)) {
      files =
          tree.filter(
                  file ->
                      file.toString().matches(".*/(allowed|secret)-.*")
                          && Files.isRegularFile(file))
              .map(file -> site.broker.dataFolder().resolve(data.relativize(file)).toString())
              .toList();
    }
    assertThat(files).hasSizeGreaterThan(1);

    Launch stranger =
        rig.java(readableClassPath(), Stranger.class.getName(), site.childArguments())
            .arguments(pid)
            .arguments(files.toArray(String[]::new))
            .under("nsenter", "--mount", "--target", pid);

    assertThat(Site.asNobody(stranger).run().stdout()).contains("nobody read on shm");
  }

  @Test
  void peerInAnotherContainerWithTheBrokersUserIdGetsTcp() throws Exception {
    site.allow(Site.BOB, AclOperation.READ, site.topic("contained", 10, 100));

    Launch peer = site.child(Contained.class).under("unshare", "--map-root-user", "--mount");

    assertThat(peer.run().stdout()).contains("auto read on tcp", "shm failed", "another container");
  }

  @Test
  void workerThatOverwritesItsUnreadDealLosesItWithNoCallToItsLink() throws Exception {
    var queue = new JobQueue(site, "overwritten", 1);
    queue.add(0, 10);
    Hand careless = queue.hand(Site.ADMIN);
    careless.takeAll(1);
    careless.link.ask(9, Integer.MAX_VALUE);
    careless.link.flush();
    Machine.await("the deal").until(() -> !careless.link.armWakeup(() -> {}));

    // The counters stay whole, so the broker notices nothing.
    int notices = DeskLayout.FEEDBACK + DeskLayout.noticePosition(0);
    byte[] noise = new byte[1024];
    Arrays.fill(noise, (byte) 0x5a);
    try (var memory = new RandomAccessFile("/proc/self/mem", "rw")) {
      for (long desk : desksOfThisProcess()) {
        memory.seek(desk + notices);
        memory.write(noise);
      }
    }

    assertThat(queue.hand(Site.ADMIN).takeAll(10)).allMatch(job -> job.deliveryCount() == 2);
    assertThatThrownBy(() -> careless.take(1)).hasMessageContaining("stopped serving a desk");
  }

  @Test
  void memberThatLosesItsGroupsAclCommitsNoMore() throws Exception {
    TopicPartition partition = site.topic("committed", 2, 100);
    site.allow(Site.ANN, AclOperation.READ, partition);
    var acl =
        new AclBinding(
            new ResourcePattern(ResourceType.GROUP, "committers", PatternType.LITERAL),
            new AccessControlEntry("User:ann", "*", AclOperation.READ, AclPermissionType.ALLOW));
    site.admin.createAcls(List.of(acl)).all().get();
    Map<String, Object> settings = site.settings(Site.ANN);
    settings.put("group.id", "committers");
    settings.put("group.protocol", "consumer");
    settings.put("auto.offset.reset", "earliest");
    settings.put("enable.auto.commit", false);
    var bytes = new ByteArrayDeserializer();
    var member = rig.own(new PenstockConsumer<>(settings, bytes, bytes));
    member.subscribe(List.of(partition.topic()));
    Machine.await("the records")
        .pollInSameThread()
        .until(() -> !member.poll(Duration.ofMillis(10)).isEmpty());
    member.commitSync(Map.of(partition, new OffsetAndMetadata(1)));
    assertThat(member.metrics().values())
        .filteredOn(metric -> metric.metricName().name().equals("penstock-slot-commit-total"))
        .singleElement()
        .satisfies(metric -> assertThat(metric.metricValue()).isEqualTo(1.0));

    site.admin.deleteAcls(List.of(acl.toFilter())).all().get();

    assertThatThrownBy(() -> member.commitSync(Map.of(partition, new OffsetAndMetadata(2))))
        .isInstanceOf(GroupAuthorizationException.class);
    var stored = site.admin.listConsumerGroupOffsets("committers").partitionsToOffsetAndMetadata();
    assertThat(stored.get().get(partition).offset()).isOne();
  }

  private static List<Long> desksOfThisProcess() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/maps")).stream()
        .filter(line -> line.contains("penstock-desk"))
        .map(line -> Long.parseUnsignedLong(line.substring(0, line.indexOf('-')), 16))
        .toList();
  }

  /** Reads on {@code auto}, and then on {@code shm}. */
  static final class Contained {
    private Contained() {}

    public static void main(String[] arguments) {
      Map<String, Object> settings = Site.childSettings(arguments, Site.BOB);
      for (String transport : List.of("auto", "shm")) {
        settings.put("penstock.transport", transport);
        try (var client = new PenstockClient(settings)) {
          PartitionReader reader = client.openReader(new TopicPartition("contained", 0), 0);
          Payloads.read(reader, 0, 10, 100);
          System.out.println(transport + " read on " + reader.transport().orElseThrow());
        } catch (KafkaException e) {
          System.out.println(transport + " failed: " + e.getMessage());
        }
      }
    }
  }

  /** That user may have no right to the build's folders, so it gets copies. */
  private String readableClassPath() {
    Path copies = rig.newFolder("classes");
    String copy =
        "mkdir \"$0/all\"; for f; do case $f in *.jar) cp \"$f\" \"$0\";; *) [ ! -d \"$f\" ] || cp -r \"$f/.\" \"$0/all\";; esac; done; chmod -R a+rX \"$0\"";
    rig.program("sh", "-ec", copy, copies.toString())
        .arguments(System.getProperty("java.class.path").split(File.pathSeparator))
        .run();
    return copies + "/all:" + copies + "/*";
  }
}
