package io.penstock.cli.records;

/** Where {@code produce} puts records. A call throws once any earlier record has failed. */
interface RecordSink extends AutoCloseable {
  /** Sends a record that is only a value. The bytes may be reused once this returns. */
  void send(byte[] value, int position, int length);

  void send(Content content);

  /** Waits until the broker has acknowledged everything. */
  void sync();

  long acknowledgedCount();

  /** The transports in use, for the closing line; empty if unknown. */
  String transports();

  @Override
  void close();
}
