package io.penstock.systemtest;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.RecordView;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.Machine;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** A thread that writes to an empty partition as fast as it can, each record holding its offset. */
final class NumberedLoad implements AutoCloseable {
  static final int RECORD_BYTES = 100;
  private static final long MAX_RECORDS = 20_000_000;

  private final PenstockClient client;
  private final Thread thread;
  private volatile long acknowledged;
  private volatile Transport transport;
  private volatile RuntimeException failure;

  NumberedLoad(Map<String, Object> settings, String topic) {
    client = new PenstockClient(settings);
    PartitionWriter writer = client.openWriter(new TopicPartition(topic, 0));
    thread = Thread.ofPlatform().name("load").daemon().start(() -> write(writer));
  }

  static void verify(RecordView record) {
    if (!Arrays.equals(record.value(), value(record.offset()))) {
      throw new AssertionError("Offset " + record.offset() + " holds another record");
    }
  }

  void awaitAcknowledged(long count) {
    Machine.await(count + " acknowledgements")
        .until(() -> acknowledged >= count || !thread.isAlive());
    if (failure != null) {
      throw new AssertionError("The writer failed", failure);
    }
  }

  /** The transport of the last acknowledgement. */
  Transport transport() {
    return transport;
  }

  /** Stops without delivering what is pending, and returns how many records were acknowledged. */
  long abandon() throws InterruptedException {
    thread.interrupt();
    assertThat(thread.join(Machine.patience())).as("the writer ended").isTrue();
    return acknowledged;
  }

  @Override
  public void close() {
    thread.interrupt();
    client.close();
  }

  private void write(PartitionWriter writer) {
    writer.setListener(
        (baseOffset, count) -> {
          writer.transport().ifPresent(used -> transport = used);
          acknowledged = baseOffset + count;
        });
    try (writer) {
      for (long i = 0; i < MAX_RECORDS && !Thread.currentThread().isInterrupted(); i++) {
        writer.append(value(i));
      }
    } catch (RuntimeException e) {
      failure = e;
    }
  }

  private static byte[] value(long offset) {
    byte[] value = new byte[RECORD_BYTES];
    Arrays.fill(value, (byte) offset);
    return ByteBuffer.wrap(value).putLong(offset).array();
  }
}
