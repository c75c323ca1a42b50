package io.penstock.rdma.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.Access;
import io.penstock.rdma.Domain;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Host;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.HostThread;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.Ledger.Item;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.Region;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.TransportException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/** A host and its clients on {@link FakeVerbs}. Closing it checks that nothing is left. */
final class FakeRig implements AutoCloseable {
  final FakeVerbs verbs;
  final FakeLoop loop = new FakeLoop();
  final List<TransportException> resets = new ArrayList<>();
  final SharedMemory memory;
  final Host host;

  /** The double answers at once or never, so a short wait is as good as a long one. */
  Duration timeout = Duration.ofMillis(1);

  private final Map<Item, Long> before = Ledger.process().snapshot();
  private final List<VerbsEndpoint> clients = new ArrayList<>();
  private final List<VerbsEndpoint> tended = new ArrayList<>();

  /** A connection with {@link #memory} attached. */
  record Link(
      Endpoint client,
      HostEndpoint host,
      HostThread.Heard heard,
      Region region,
      RemoteRegion remote) {}

  FakeRig(FakeVerbs verbs) {
    this.verbs = verbs;
    memory = SharedMemory.allocate("rig", 1 << 20, Access.READ_WRITE);
    host = new VerbsHost(verbs, FakeVerbs.ADDRESS, RdmaSettings.DEFAULTS, loop, resets::add);
  }

  Endpoint open() {
    var survey = new PortSurvey(verbs, RdmaSettings.DEFAULTS);
    RemotePort remote = RemotePort.of(survey.carrying(FakeVerbs.ADDRESS), FakeVerbs.ADDRESS);
    Pairing pair =
        Pairing.best(survey.usable(), List.of(remote), FakeVerbs.CLIENT_ADDRESS).orElseThrow();
    VerbsEndpoint client =
        VerbsEndpoint.open(verbs, pair.local(), pair.path(), timeout, tended::add);
    clients.add(client);
    return client;
  }

  Link connect(Domain domain) {
    Endpoint client = open();
    HostThread.Heard heard = new HostThread.Heard();
    HostEndpoint end = accept(domain, client, heard);
    client.connect(end.answer());
    Region region = domain.expose(memory);
    return new Link(client, end, heard, region, client.attach(end.grant(region)));
  }

  /** Accepts as a broker does, and gives the host a turn while the address is being resolved. */
  HostEndpoint accept(Domain domain, Endpoint client, HostThread.Heard heard) {
    CompletableFuture<HostEndpoint> end = domain.accept(client.offer(), heard, verbs.resolver);
    if (verbs.resolver.isResolving()) {
      loop.turn(0);
    }
    verbs.resolver.finish();
    loop.turn(0);
    try {
      return end.getNow(null);
    } catch (CompletionException e) {
      throw e.getCause() instanceof TransportException cause ? cause : e;
    }
  }

  /** Lets time pass for the host and for the clients' watchdog. */
  void passSeconds(int seconds) {
    for (int i = 0; i < seconds; i++) {
      loop.turn(VerbsHost.CHECK_PERIOD_NS);
      tended.removeIf(client -> !client.tend(verbs.deviceNames()));
    }
  }

  /** How much the ledger's count has grown since the rig was made. */
  long counted(Item item) {
    return Ledger.process().count(item) - before.get(item);
  }

  /** Checks that the ledger accounts for every object that the device holds. */
  void audit() {
    long counted =
        Stream.of(DeviceContext.Kind.values()).mapToLong(kind -> counted(kind.item)).sum();
    assertThat(counted + counted(Item.ABANDONED)).isEqualTo(verbs.live.size());
    assertThat(counted(Item.CONTEXTS)).isEqualTo(verbs.openContexts);
  }

  @Override
  public void close() {
    verbs.faults = FakeVerbs.Faults.NONE;
    clients.forEach(Endpoint::close);
    host.close();
    memory.close();
    passSeconds(Inventory.MAX_FRUITLESS_RETRIES + 1);
    audit();
    assertThat(verbs.openContexts).isZero();
    assertThat(counted(Item.QUARANTINED)).isZero();
    assertThat(loop.isIdle()).isTrue();
    assertThat(tended).isEmpty();
    if (counted(Item.ABANDONED) == 0) {
      assertThat(Ledger.process().snapshot()).isEqualTo(before);
    }
  }
}
