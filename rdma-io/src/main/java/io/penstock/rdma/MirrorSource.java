package io.penstock.rdma;

/**
 * Keeps a peer's {@link Mirror} up to date. Safe for any thread, and never waits: what the network
 * cannot take yet stays marked, and goes later as it is then. So a slow or dead peer costs a bit
 * for each word and no more. Once the endpoint has ended, nothing is sent.
 */
public interface MirrorSource extends AutoCloseable {
  /** The source on shared memory, where the peer sees every change by itself. */
  MirrorSource SHARED =
      new MirrorSource() {
        @Override
        public void connect(byte[] address) {}

        @Override
        public void mark(int position, int length) {}

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };

  /** Takes the {@link Mirror#address}, once, and sends all that has been marked so far. */
  void connect(byte[] address);

  /** Notes bytes that the caller has changed. */
  void mark(int position, int length);

  /** Sends what is marked, in one chain of work requests. */
  void flush();

  /** After this the bytes are not looked at again. */
  @Override
  void close();
}
