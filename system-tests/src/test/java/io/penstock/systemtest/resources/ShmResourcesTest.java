package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.client.Transport;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Rig;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ShmResourcesTest
    implements LeakScenarios, DeletionScenarios, AccessScenarios, FullDiskScenario {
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
