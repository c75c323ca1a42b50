package io.penstock.systemtest.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The codecs unpack native libraries, which fails where the temporary folder is noexec. */
class UnloadableCodecTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void itsBatchesAreRefusedAndOthersAreStored() throws Exception {
    BrokerProcess broker =
        rig.broker()
            .adjust(launch -> launch.jvmOptions("-DZstdNativePath=/no/such/library.so"))
            .allowLoggedErrors()
            .start();
    broker.createTopic("events", 1, Map.of());

    assertThatThrownBy(() -> send(broker, "zstd")).hasCauseInstanceOf(UnknownServerException.class);

    assertThat(send(broker, "none")).isZero();
    assertThat(broker.log()).contains("TMPDIR");
    broker.stop();
  }

  private static long send(BrokerProcess broker, String codec) throws Exception {
    Map<String, Object> settings = new HashMap<>(broker.clientSettings(Transport.SHM));
    settings.put("compression.type", codec);
    try (var producer =
        new PenstockProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      return producer.send(new ProducerRecord<>("events", "x".repeat(10_000))).get().offset();
    }
  }
}
