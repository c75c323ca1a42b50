package io.penstock.cli.records;

import io.penstock.client.Transport;
import java.util.Set;

/** Where {@code produce} puts records. A call throws once any earlier record has failed. */
interface RecordSink extends AutoCloseable {
  /** Sends a record that is only a value. The bytes may be reused once this returns. */
  void send(byte[] value, int position, int length);

  void send(Content content);

  /** Waits until the broker has acknowledged everything. */
  void sync();

  long acknowledgedCount();

  /** The transports in use, for the closing line; empty if unknown. */
  Set<Transport> transports();

  @Override
  void close();
}
