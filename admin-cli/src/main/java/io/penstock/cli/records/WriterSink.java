package io.penstock.cli.records;

import io.penstock.client.PartitionWriter;
import io.penstock.client.Transport;
import java.util.Set;
import org.apache.kafka.common.header.Header;

/** Writes to one partition, with no allocation for a plain line. */
record WriterSink(PartitionWriter writer) implements RecordSink {
  @Override
  public void send(byte[] value, int position, int length) {
    writer.append(value, position, length);
  }

  @Override
  public void send(Content content) {
    writer.append(
        content.timestampMs(),
        content.keyBytes(),
        content.valueBytes(),
        content.headers().toArray(Header[]::new));
  }

  @Override
  public void sync() {
    writer.sync();
  }

  @Override
  public long acknowledgedCount() {
    return writer.acknowledgedCount();
  }

  @Override
  public Set<Transport> transports() {
    return writer.transport().map(Set::of).orElse(Set.of());
  }

  @Override
  public void close() {
    writer.close();
  }
}
