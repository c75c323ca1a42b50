package io.penstock.client.consumer;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.client.PenstockConsumer;
import io.penstock.link.Parker;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;

class CommitterTest {
  @Test
  void aCallbackThatCommitsSleepsThoughAnotherCallbackIsDue() throws Exception {
    try (var silent = new ServerSocket(0, 10, InetAddress.ofLiteral("127.0.0.1"))) {
      Map<String, Object> settings =
          Map.of(
              "bootstrap.servers",
              "127.0.0.1:" + silent.getLocalPort(),
              "group.id",
              "g",
              "request.timeout.ms",
              100);
      var text = new StringDeserializer();
      try (var consumer = new PenstockConsumer<>(settings, text, text)) {
        var offsets = Map.of(new TopicPartition("t", 0), new OffsetAndMetadata(1));
        // A commit of nothing is answered without a broker.
        consumer.commitAsync(
            Map.of(),
            (_, _) -> {
              consumer.commitAsync(Map.of(), (_, _) -> {});
              consumer.commitSync(offsets, Duration.ofDays(1));
            });
        var commit = new FutureTask<>(() -> consumer.commitSync(Map.of()), true);
        Thread thread = Thread.ofPlatform().start(commit);
        try {
          await().until(() -> LockSupport.getBlocker(thread) instanceof Parker);
        } finally {
          consumer.wakeup();
          thread.join();
        }
        assertThatThrownBy(commit::get).hasCauseInstanceOf(WakeupException.class);
      }
    }
  }
}
