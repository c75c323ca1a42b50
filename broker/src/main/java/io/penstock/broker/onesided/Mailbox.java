package io.penstock.broker.onesided;

import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.Opaque;
import io.penstock.rdma.Access;
import io.penstock.rdma.Doorbell;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import java.nio.ByteBuffer;
import java.util.List;

/** Memory that one client may write: a ring, or offset slots. Nothing in it is to be trusted. */
final class Mailbox {
  private final Tenant tenant;
  private final SharedMemory memory;
  private final Region region;

  Mailbox(Tenant tenant, String name, int lengthBytes) {
    this.tenant = tenant;
    memory = SharedMemory.allocate(name, lengthBytes, Access.READ_WRITE);
    try {
      region = tenant.expose(memory);
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
  }

  ByteBuffer bytes() {
    return memory.segment().asByteBuffer();
  }

  long pinnedBytes() {
    return tenant.cost(region.length());
  }

  Granted grant(Session session, int lease, int layoutVersion) {
    return new Granted(lease, layoutVersion, (int) region.length(), session.grant(lease, region));
  }

  /** The same, with a doorbell that the client rings through the memory. */
  Granted grant(Session session, int lease, int layoutVersion, Doorbell doorbell) {
    try {
      return new Granted(
          lease, layoutVersion, (int) region.length(), new Opaque(doorbell.grant(region)));
    } catch (RuntimeException e) {
      session.release(List.of(lease));
      throw e;
    }
  }

  void close() {
    tenant.withdraw(region);
    memory.close();
  }
}
