package io.penstock.rdma.shm;

import io.penstock.rdma.Device;
import io.penstock.rdma.Domain;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Host;
import io.penstock.rdma.linux.Reactor;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The {@link Host} for shared memory. It has no device, and so is never reset. */
public final class ShmHost implements Host {
  private final Reactor loop;
  private final Gate gate;
  private final Set<ShmDomain> domains = new HashSet<>();
  private boolean closed;

  public ShmHost(Reactor loop, @Nullable Path socketFolder) {
    this.loop = loop;
    this.gate = new Gate(loop, socketFolder);
  }

  @Override
  public Fabric transport() {
    return Fabric.SHM;
  }

  @Override
  public Optional<String> unavailableReason() {
    return closed ? Optional.of("the host is closed") : Optional.empty();
  }

  @Override
  public Optional<Device> device() {
    return Optional.empty();
  }

  @Override
  public Domain newDomain() {
    if (closed) {
      throw new IllegalStateException("the host is closed");
    }
    ShmDomain domain = new ShmDomain(loop, gate, domains::remove);
    domains.add(domain);
    return domain;
  }

  @Override
  public void close() {
    closed = true;
    List.copyOf(domains).forEach(Domain::close);
    gate.close();
  }
}
