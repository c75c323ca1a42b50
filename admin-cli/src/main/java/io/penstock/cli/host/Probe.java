package io.penstock.cli.host;

import io.penstock.rdma.Access;
import io.penstock.rdma.Domain;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Host;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.Poller;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.TransportException;
import java.net.InetAddress;
import java.nio.ByteOrder;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Plays broker and client in one process, to prove that a transport works. */
final class Probe {
  private static final long WORD = 0x5045_4e53_544f_434bL;
  private static final long POLL_NS = 100_000_000;

  /** The endpoint reports its own failures. */
  private static final HostEndpoint.Listener DEAF =
      new HostEndpoint.Listener() {
        @Override
        public void onDoorbell() {}

        @Override
        public void onFailure(TransportException cause) {}
      };

  private Probe() {}

  /** Reads, writes and swaps a word, and says what worked. */
  static String run(Fabric transport, InetAddress address) {
    try (Poller poller = Poller.open();
        SharedMemory memory = SharedMemory.allocate("penstock-doctor", 4096, Access.READ_WRITE);
        Host host = Host.open(transport, address, poller, _ -> {});
        Endpoint endpoint = Endpoint.open(transport, address)) {
      memory.buffer().order(ByteOrder.LITTLE_ENDIAN).putLong(0, WORD);
      Domain domain = host.newDomain();
      HostEndpoint hosted = domain.accept(endpoint.offer(), DEAF);
      byte[] answer = hosted.answer();
      byte[] grant = hosted.grant(domain.expose(memory));
      FutureTask<String> client = new FutureTask<>(() -> access(endpoint, answer, grant));
      Thread.ofPlatform().name("penstock-doctor").start(client);
      while (!client.isDone()) {
        poller.poll(POLL_NS);
      }
      if (client.state() == Future.State.FAILED) {
        throw failure(String.valueOf(client.exceptionNow().getMessage()));
      }
      return client.resultNow();
    }
  }

  private static String access(Endpoint endpoint, byte[] answer, byte[] grant) {
    endpoint.connect(answer);
    RemoteRegion region = endpoint.attach(grant);
    if (region.readLong(0) != WORD) {
      throw failure("a read returned the wrong bytes");
    }
    region.writeLong(Long.BYTES, WORD);
    if (region.readLong(Long.BYTES) != WORD) {
      throw failure("a write did not arrive");
    }
    if (!endpoint.supportsAtomics()) {
      return "a read and a write worked; with no atomics, offsets are committed by request";
    }
    if (region.compareAndSwap(0, WORD, ~WORD) != WORD || region.readLong(0) != ~WORD) {
      throw failure("a compare-and-swap gave the wrong result");
    }
    return "a read and an atomic worked, and so did a write";
  }

  private static TransportException failure(String what) {
    return new TransportException(TransportException.Reason.FAILED, what);
  }
}
