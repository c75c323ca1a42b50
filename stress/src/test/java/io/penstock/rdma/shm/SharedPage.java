package io.penstock.rdma.shm;

import io.penstock.rdma.Access;
import io.penstock.rdma.Intake;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.linux.Descriptor;
import io.penstock.rdma.linux.Mapping;
import io.penstock.rdma.linux.MemoryFile;
import io.penstock.rdma.linux.NativeFunction;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;

/** Memory and a doorbell as {@code shm} grants them: each side has its own mapping. */
public final class SharedPage {
  private static final NativeFunction READ =
      NativeFunction.library("libc.so.6").orElseThrow().apply("read").orElseThrow();
  private static final MemoryFile.Hold DISCARDED =
      MemoryFile.allocate("discarded", Long.BYTES, Access.READ_WRITE).hold();

  private final ByteBuffer brokers;
  private final ShmRemoteRegion clients;
  private final Descriptor doorbell = Descriptor.eventCounter();

  public SharedPage(int lengthBytes) {
    MemoryFile file = MemoryFile.allocate("page", lengthBytes, Access.READ_WRITE);
    brokers = file.buffer();
    Mapping mapping = Mapping.of(file.hold().descriptor(), 0, lengthBytes, Access.READ_WRITE);
    var endpoint = new ShmEndpoint(Path.of("unused"), Duration.ZERO);
    clients = new ShmRemoteRegion(endpoint, mapping, Access.READ_WRITE);
    clients.setDoorbell(doorbell);
  }

  public ByteBuffer brokers() {
    return brokers;
  }

  public RemoteRegion clients() {
    return clients;
  }

  public Intake openIntake() {
    return new ShmIntake(brokers, () -> new byte[0], _ -> {});
  }

  /** Whether the doorbell has rung since the last call. */
  public boolean hasRung() {
    return READ.call(doorbell.number(), DISCARDED.mapping().address(), Long.BYTES) > 0;
  }
}
