package io.penstock.systemtest.onesided;

import io.penstock.protocol.record.BatchBuilder;
import io.penstock.protocol.ring.Frame;
import java.nio.ByteBuffer;
import org.apache.kafka.common.Uuid;

/** Ring frames, made by hand. */
public final class Frames {
  private Frames() {}

  /** A valid frame for partition 0 with a batch of one record. */
  public static ByteBuffer ofRecord(Uuid topicId, byte[] value) {
    return ofRecord(topicId, 0, value);
  }

  static ByteBuffer ofRecord(Uuid topicId, int partition, byte[] value) {
    ByteBuffer bytes = ByteBuffer.allocate(value.length + 256);
    var builder = new BatchBuilder();
    builder.reset(bytes, Frame.HEADER_BYTES, bytes.capacity() - Frame.HEADER_BYTES);
    builder.append(System.currentTimeMillis(), null, value);
    int sizeBytes = builder.seal();
    var frame = new Frame();
    frame.setPartition(topicId, partition, -1);
    frame.setBatch(sizeBytes, (short) -1);
    bytes.clear().put(0, frame.bytes(), 0, Frame.HEADER_BYTES);
    return bytes.limit(Frame.HEADER_BYTES + sizeBytes);
  }
}
