package io.penstock.rdma;

import java.nio.ByteBuffer;

/** Where {@link RemoteRegion#read} shows its bytes. */
public interface ReadBuffer extends AutoCloseable {
  int capacity();

  /**
   * A read-only, big-endian, direct buffer that holds the latest read, at the index that the read
   * returned. On RDMA it is always the same object; on shared memory it is the mapping of the
   * region last read, one object for each region. Reads leave its position and limit alone.
   */
  ByteBuffer view();

  @Override
  void close();
}
