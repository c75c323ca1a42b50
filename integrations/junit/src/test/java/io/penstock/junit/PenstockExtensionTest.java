package io.penstock.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.File;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary.Failure;

/** Runs the classes nested here as a user's tests, and looks at what they saw and left. */
class PenstockExtensionTest {
  /** The broker that each of their methods had. */
  private static final List<Sighting> seen = new ArrayList<>();

  private record Sighting(String address, List<ProcessHandle> processes) {
    static void of(PenstockExtension penstock) {
      String address = penstock.bootstrapServers();
      seen.add(new Sighting(address, ProcessHandle.current().descendants().sorted().toList()));
    }
  }

  @AfterEach
  void nothingIsLeft() {
    List<Sighting> brokers = List.copyOf(seen);
    seen.clear();
    assertThat(ProcessHandle.current().descendants()).isEmpty();
    assertThat(new File(System.getProperty("java.io.tmpdir")).list())
        .noneMatch(name -> name.startsWith("penstock-test-broker-"));
    for (Sighting broker : brokers) {
      int port = Integer.parseInt(broker.address().replace("127.0.0.1:", ""));
      assertThatThrownBy(() -> new Socket(InetAddress.getLoopbackAddress(), port).close())
          .isInstanceOf(ConnectException.class);
    }
  }

  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  static class ForTheClass {
    @RegisterExtension
    static final PenstockExtension penstock =
        new PenstockExtension()
            .withSetting("log.retention.ms", "123456")
            .withTopic("orders", 3)
            .withTopic("prices", 1, Map.of("cleanup.policy", "compact"));

    /** Asks before any callback, as Spring does for a class with this lifecycle. */
    ForTheClass() {
      Sighting.of(penstock);
    }

    @Test
    void hasItsTopicsAndSettings() throws Exception {
      Sighting.of(penstock);
      var prices = new ConfigResource(ConfigResource.Type.TOPIC, "prices");
      try (Admin admin = Admin.create(Map.of("bootstrap.servers", penstock.bootstrapServers()))) {
        var orders = admin.describeTopics(List.of("orders")).allTopicNames().get().get("orders");
        var settings = admin.describeConfigs(List.of(prices)).all().get().get(prices);

        assertThat(orders.partitions()).hasSize(3);
        assertThat(settings.get("cleanup.policy").value()).isEqualTo("compact");
        assertThat(settings.get("retention.ms").value()).isEqualTo("123456");
      }
    }

    @Nested
    class Inner {
      @Test
      void sharesIt(PenstockExtension parameter) {
        Sighting.of(parameter);
      }
    }

    @AfterAll
    void stillHasIt() {
      Sighting.of(penstock);
    }
  }

  @Test
  void aStaticFieldHasOneBrokerForTheClassAndThoseInIt() {
    assertThat(failuresOf(ForTheClass.class)).isEmpty();
    assertThat(seen).hasSize(4).containsOnly(seen.get(0));
  }

  static class ForEachRun {
    @RepeatedTest(2)
    @ExtendWith(PenstockExtension.class)
    void hasItsOwn(PenstockExtension penstock) {
      Sighting.of(penstock);
    }
  }

  @Test
  void aMethodsExtensionHasABrokerForEachRun() {
    assertThat(failuresOf(ForEachRun.class)).isEmpty();
    assertThat(seen).hasSize(2).doesNotHaveDuplicates();
  }

  static class Dying {
    @RegisterExtension final PenstockExtension penstock = new PenstockExtension();

    @Test
    void losesItsBroker() {
      Sighting.of(penstock);
      ProcessHandle shell = ProcessHandle.current().children().findAny().orElseThrow();
      shell.children().forEach(ProcessHandle::destroyForcibly);
      await()
          .untilAsserted(
              () ->
                  assertThatIllegalStateException()
                      .isThrownBy(penstock::bootstrapServers)
                      .withMessage("Penstock's broker has died, with exit code 137"));
    }
  }

  @Test
  void aBrokerThatHasDiedIsReported() {
    assertThat(failuresOf(Dying.class)).isEmpty();
    assertThat(seen).hasSize(1);
  }

  @Test
  void aMistakeInASettingFailsTheStartInTheBrokersWords() {
    assertThatIllegalStateException()
        .isThrownBy(new PenstockExtension().withSetting("num.partitons", "3")::bootstrapServers)
        .withMessageContainingAll("did not start", "num.partitons", "num.partitions");
  }

  @Test
  void anInterruptEndsTheStart() {
    Thread.currentThread().interrupt();

    assertThatIllegalStateException().isThrownBy(new PenstockExtension()::bootstrapServers);
    assertThat(Thread.interrupted()).isTrue();
  }

  private static List<Throwable> failuresOf(Class<?> tests) {
    var listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request().selectors(selectClass(tests)).build(),
            listener);
    return listener.getSummary().getFailures().stream().map(Failure::getException).toList();
  }
}
