package io.penstock.broker.partition;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchBuilder;
import java.nio.ByteBuffer;

/** Batches of records without keys. */
final class Batches {
  private Batches() {}

  static ByteBuffer of(String... values) {
    return sequenced(Batch.NO_PRODUCER_ID, Batch.NO_SEQUENCE, values);
  }

  static ByteBuffer sequenced(long producerId, int sequence, String... values) {
    ByteBuffer bytes = ByteBuffer.allocate(4096);
    BatchBuilder builder = new BatchBuilder();
    builder.reset(bytes, 0, bytes.capacity());
    for (String value : values) {
      builder.append(System.currentTimeMillis(), null, value.getBytes(UTF_8));
    }
    return bytes.limit(builder.seal(producerId, (short) (producerId < 0 ? -1 : 0), sequence));
  }
}
