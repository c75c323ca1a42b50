package io.penstock.bench.load;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.RecordHandler;
import io.penstock.client.RecordView;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;

/** Drives {@link PartitionWriter} and {@link PartitionReader}, on one partition. */
final class ZeroCopyDriver extends BrokerDriver {
  private static final int POLL_RECORDS = 5000;

  private long batchesWritten;

  ZeroCopyDriver(Job job) {
    super(job);
  }

  /** How many batches have been acknowledged to its senders. */
  long batchesWritten() {
    return batchesWritten;
  }

  @Override
  public Sender sender(String topic, Tuning tuning) {
    var client = new PenstockClient(KafkaClients.settings(job, tuning));
    PartitionWriter writer = client.openWriter(new TopicPartition(topic, 0));
    if (tuning == Tuning.TRANSACTIONS) {
      writer.initTransactions();
    }
    writer.setListener((offset, count) -> batchesWritten++);
    boolean everyday = job.shape().isEveryday();
    return new Sender() {
      private final byte[] key = new byte[Long.BYTES];
      private final Header[] headers = {EverydayRecords.HEADER};

      @Override
      public void send(byte[] value) {
        if (everyday) {
          writer.append(
              System.currentTimeMillis(), EverydayRecords.key(value, key), value, headers);
        } else {
          writer.append(value);
        }
      }

      @Override
      public void sendNow(byte[] value) {
        send(value);
        writer.flush();
      }

      @Override
      public void sync() {
        writer.sync();
      }

      @Override
      public void beginTransaction() {
        writer.beginTransaction();
      }

      @Override
      public void commitTransaction() {
        writer.commitTransaction();
      }

      @Override
      public void close() {
        client.close();
      }
    };
  }

  @Override
  public Reader receiver(String topic, Tuning tuning) {
    var client = new PenstockClient(KafkaClients.settings(job, tuning));
    return new Reader(
        client, client.openReader(new TopicPartition(topic, 0), PartitionReader.EARLIEST));
  }

  static final class Reader implements Receiver, RecordHandler {
    private final PenstockClient client;
    private final PartitionReader reader;
    private Records.Check check = new Records.Check(0);

    Reader(PenstockClient client, PartitionReader reader) {
      this.client = client;
      this.reader = reader;
    }

    @Override
    public void poll(Records.Check check, Duration timeout) {
      this.check = check;
      reader.poll(this, POLL_RECORDS, timeout);
    }

    void rewind() {
      reader.seek(0);
    }

    @Override
    public void onRecord(RecordView record) {
      ByteBuffer buffer = record.buffer();
      int start = record.valuePosition();
      int length = record.valueLength();
      check.accept(0, buffer.getLong(start), buffer.getLong(start + length - Long.BYTES), length);
    }

    @Override
    public void close() {
      client.close();
    }
  }
}
