package io.penstock.protocol.record;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.EndTransactionMarker;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MarkerTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void hasKafkasBytes(boolean commit) {
    var type = commit ? ControlRecordType.COMMIT : ControlRecordType.ABORT;
    ByteBuffer kafkas =
        MemoryRecords.withEndTransactionMarker(
                40, 1234, 3, 7, (short) 2, new EndTransactionMarker(type, 9))
            .buffer();
    var marker = new Marker(7, (short) 2, 9, commit);
    ByteBuffer ours = marker.encode(1234);
    Batch.assign(ours, 0, 40, 3);

    assertThat(ours).isEqualTo(kafkas);
    assertThat(Marker.read(kafkas, 0)).isEqualTo(marker);
    assertThat(Marker.deleteHorizonMs(kafkas, 0)).isEqualTo(Batch.NO_TIMESTAMP);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1235, Long.MAX_VALUE})
  void keepsItsMeaningUnderADeleteHorizon(long horizonMs) {
    var marker = new Marker(7, (short) 2, 9, true);
    ByteBuffer stamped = marker.withDeleteHorizon(marker.encode(1234), horizonMs);

    var batch = MemoryRecords.readableRecords(stamped).batches().iterator().next();
    batch.ensureValid();
    assertThat(batch.deleteHorizonMs()).hasValue(horizonMs);
    assertThat(batch.iterator().next().timestamp()).isEqualTo(1234);
    assertThat(Marker.read(stamped, 0)).isEqualTo(marker);
    assertThat(Marker.deleteHorizonMs(stamped, 0)).isEqualTo(horizonMs);
  }
}
