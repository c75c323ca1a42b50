package io.penstock.broker.onesided;

import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.Opaque;
import io.penstock.rdma.Access;
import io.penstock.rdma.Intake;
import io.penstock.rdma.Ordering;
import io.penstock.rdma.Poller;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Memory that one client may write: a ring, or offset slots. Nothing in it is to be trusted. */
final class Mailbox {
  private final Tenant tenant;
  private final SharedMemory memory;
  private final Region region;

  Mailbox(Tenant tenant, String name, int lengthBytes) {
    this(tenant, name, lengthBytes, Ordering.STRICT);
  }

  Mailbox(Tenant tenant, String name, int lengthBytes, Ordering ordering) {
    this.tenant = tenant;
    memory = SharedMemory.allocate(name, lengthBytes, Access.READ_WRITE);
    try {
      region = tenant.expose(memory, ordering);
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
  }

  private Mailbox(Tenant tenant, SharedMemory memory, Region region) {
    this.tenant = tenant;
    this.memory = memory;
    this.region = region;
  }

  /** For a large one, which {@code registrars} register. Completes on the session agent. */
  static CompletableFuture<Mailbox> open(
      Tenant tenant, String name, int lengthBytes, Ordering ordering, Executor registrars) {
    SharedMemory memory = SharedMemory.allocate(name, lengthBytes, Access.READ_WRITE);
    return CompletableFuture.completedFuture(memory)
        .thenCompose(_ -> tenant.expose(memory, ordering, registrars))
        .thenApply(region -> new Mailbox(tenant, memory, region))
        .whenComplete(
            (_, failure) -> {
              if (failure != null) {
                memory.close();
              }
            });
  }

  ByteBuffer bytes() {
    return memory.buffer();
  }

  long pinnedBytes() {
    return tenant.cost(region.length());
  }

  Granted grant(Session session, int lease, int layoutVersion) {
    return new Granted(lease, layoutVersion, (int) region.length(), session.grant(lease, region));
  }

  /** Has {@code poller} hear of the stream of bytes that the client writes here. */
  Intake openIntake(Session session, Poller poller, Runnable onPublish) {
    return session.endpoint().openIntake(region, poller, onPublish);
  }

  /** Grants the memory together with its intake. */
  Granted grant(Session session, int lease, int layoutVersion, Intake intake) {
    try {
      return new Granted(lease, layoutVersion, (int) region.length(), new Opaque(intake.grant()));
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
