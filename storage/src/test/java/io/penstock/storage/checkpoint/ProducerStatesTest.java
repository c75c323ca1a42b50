package io.penstock.storage.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Compression;
import io.penstock.storage.log.LogFixture;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.junit.jupiter.api.Test;

class ProducerStatesTest {
  private final ProducerStates states = new ProducerStates();
  private final ByteBuffer batch = LogFixture.batch(Compression.NONE, 1, "a=1", "b=2");

  @Test
  void sequencesWrapToZero() {
    states.add(stamped(1, Integer.MAX_VALUE, 0), 0, 0);
    assertThat(states.check(stamped(1, 1, 2), 0, 0)).isEqualTo(ProducerStates.NOT_DUPLICATE);
    assertThatThrownBy(() -> states.check(stamped(1, 0, 2), 0, 0))
        .isInstanceOf(OutOfOrderSequenceException.class);
  }

  private ByteBuffer stamped(long producerId, int sequence, long offset) {
    Batch.stamp(batch, 0, producerId, (short) 0, sequence, new CRC32C());
    Batch.assign(batch, 0, offset, 0);
    return batch;
  }
}
