package io.penstock.rdma;

import java.nio.ByteBuffer;

/**
 * Writes a stream of bytes round and round a peer's region, for its {@link Intake}. No method waits
 * or allocates. Counts are of the stream's bytes from its start. The caller learns from the peer
 * how many it has consumed, and must stay within the capacity of that.
 */
public interface Outlet extends AutoCloseable {
  /** Copies bytes into the stream, from {@code count} on. */
  void write(long count, ByteBuffer source, int sourcePosition, int length);

  /** Lets the peer have the stream up to here. Only a {@link #flush} makes sure that it does. */
  void publish(long count);

  /**
   * Sends what is published, and wakes the peer if it sleeps.
   *
   * @return false if bytes are held back until the peer has consumed more, of any of the endpoint's
   *     outlets; flush again then
   */
  boolean flush();

  /** How much of the stream the peer will get with no further call, as of the last flush. */
  long sent();

  /** Takes the news that the peer has consumed the stream up to here. */
  void onConsumed(long count);

  /** Close it only once everything is consumed, or else together with its endpoint. */
  @Override
  void close();
}
