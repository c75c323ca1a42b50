package io.penstock.rdma.verbs;

import static io.penstock.rdma.RdmaSettings.Key.ACK_TIMEOUT_MS;
import static io.penstock.rdma.RdmaSettings.Key.DEVICE;
import static io.penstock.rdma.RdmaSettings.Key.MAX_MTU_BYTES;
import static io.penstock.rdma.RdmaSettings.Key.PARTITION_KEY;
import static io.penstock.rdma.RdmaSettings.Key.PEER_NETWORKS;
import static io.penstock.rdma.RdmaSettings.Key.RETRIES;
import static io.penstock.rdma.RdmaSettings.Key.SERVICE_LEVEL;
import static io.penstock.rdma.RdmaSettings.Key.TRAFFIC_CLASS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.rdma.Addresses;
import io.penstock.rdma.Device;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Host;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.HostThread;
import io.penstock.rdma.RdmaPath;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.Subnet;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.linux.IpNetwork;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A broker and a client on two machines, whose control connection is on 10.0.0.0/24. */
@EnabledOnOs(OS.LINUX)
class FabricTest {
  private static final long IB_PREFIX = 0xFE80L << 48;

  private final FakeVerbs verbs = new FakeVerbs();
  private final FakeRig rig = new FakeRig(verbs);
  private final Machine broker = new Machine(1);
  private final Machine client = new Machine(2);
  private final List<AutoCloseable> opened = new ArrayList<>();

  @AfterEach
  void nothingIsLeft() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
    rig.close();
  }

  @Test
  void cardsThatLackTheListenersAddressAreFoundAndPairedByRoute() {
    broker.card("b1", "10.1.0.1").card("b2", "10.2.0.1");
    client.card("c3", "10.3.0.2").card("c2", "10.2.0.2");
    client.network.defaultLink = "on-c3";

    RdmaPath path = connect();

    assertThat(path.port()).hasToString("c2:1 (10.2.0.2 on on-c2)");
    assertThat(path.peer()).contains(address("10.2.0.1"));
    assertThat(path.why()).contains("in its subnet");
  }

  @Test
  void theControlConnectionsCardsComeFirstAndSoftRoceAfterAnyCard() {
    broker.card("b1", "10.1.0.1").roce("b0", "10.0.0.1", false);
    client.card("c1", "10.1.0.2").roce("c0", "10.0.0.2", false);
    assertThat(connect().port().device().name()).isEqualTo("c0");

    client.roce("c0", "10.0.0.2", true);
    assertThat(connect().port().device().name()).isEqualTo("c1");
  }

  @ParameterizedTest
  @CsvSource({"DEVICE, b2, c2:1", "ADDRESS, 10.2.0.1, 10.2.0.2"})
  void aSettingOnEitherSideOverridesTheChoice(
      RdmaSettings.Key key, String onBroker, String onClient) {
    broker.card("b1", "10.1.0.1").card("b2", "10.2.0.1");
    client.card("c1", "10.1.0.2").card("c2", "10.2.0.2");
    assertThat(connect().port().device().name()).isEqualTo("c1");

    broker.settings.put(key, onBroker);
    assertThat(connect().port().device().name()).isEqualTo("c2");

    broker.settings.clear();
    client.settings.put(key, onClient);
    assertThat(connect().port().device().name()).isEqualTo("c2");
  }

  @Test
  void aBondIsUsedThroughWhicheverCardHasItsAddress() {
    broker.card("b1", "10.1.0.1");
    client.network.addLink("bond0", "10.1.0.2/24");
    client.roce("first", "10.1.0.2", false);
    assertThat(connect().port()).hasToString("first:1 (10.1.0.2 on bond0)");

    client.devices.remove("first");
    client.roce("second", "10.1.0.2", false);
    assertThat(connect().port()).hasToString("second:1 (10.1.0.2 on bond0)");
  }

  @Test
  void aListenerOnLoopbackOffersNoCardUnlessOneIsNamed() {
    broker.card("b1", "10.1.0.1");
    assertThatThrownBy(() -> broker.ports().advertise(address("127.0.0.1")))
        .hasMessageContaining("no RDMA device carries 127.0.0.1");

    broker.settings.put(DEVICE, "b1");
    assertThat(RemotePort.decode(broker.ports().advertise(address("127.0.0.1")))).hasSize(1);
  }

  @Test
  void withNoRouteTheRefusalListsBothSides() {
    broker.card("b1", "10.1.0.1");
    client.card("c2", "10.2.0.2");
    client.network.defaultLink = "eth";

    assertRefused("no RDMA device has a route", "10.1.0.1", "c2:1 (10.2.0.2");
  }

  @ParameterizedTest
  @CsvSource({
    "DEVICE, c9, rdma.device=c9 names none of [c1]",
    "DEVICE, c1:2, c1:2 has no active port",
    "ADDRESS, 10.0.0.2, c1 lacks rdma.address=10.0.0.2",
    "PARTITION_KEY, 0x8001, RoCE has no partitions"
  })
  void aSettingThatFitsNothingIsNamed(RdmaSettings.Key key, String value, String expected) {
    client.card("c1", "10.1.0.2").settings.put(key, value);

    assertThatThrownBy(() -> client.ports().enquiry()).hasMessageContaining(expected);
  }

  @ParameterizedTest
  @CsvSource({"1, is an iWARP device", "4, EFA"})
  void aDeviceOfAnotherKindSaysWhatItIs(int transportType, String expected) {
    client.card("c1", "10.1.0.2");
    verbs.devices.put("c1", new FakeVerbs.Card(transportType, verbs.devices.get("c1").ports()));

    assertThatThrownBy(() -> client.ports().enquiry()).hasMessageContainingAll("c1 ", expected);
  }

  @Test
  void aClientFollowsTheBrokersMarksUnlessItHasItsOwn() {
    broker.card("b1", "10.1.0.1").settings.putAll(Map.of(TRAFFIC_CLASS, "106", SERVICE_LEVEL, "3"));
    client
        .card("c1", "10.1.0.2")
        .settings
        .putAll(Map.of(SERVICE_LEVEL, "5", ACK_TIMEOUT_MS, "60", RETRIES, "2"));

    assertThat(connect().ackTimeoutMs()).isEqualTo(67);

    assertThat(ofClientAndBroker(Ibv.QpAttr.AH_ATTR__GRH__TRAFFIC_CLASS)).containsExactly(106, 106);
    assertThat(ofClientAndBroker(Ibv.QpAttr.AH_ATTR__SL)).containsExactly(5, 3);
    assertThat(ofClientAndBroker(Ibv.QpAttr.TIMEOUT)).containsExactly(14, 17);
    assertThat(ofClientAndBroker(Ibv.QpAttr.RETRY_CNT)).containsExactly(2, 6);
  }

  @ParameterizedTest
  @CsvSource({
    "9000, 9000, 4096, the port",
    "4192, 9000, 4096, the port",
    "4191, 9000, 2048, the route",
    "9000, 1500, 1024, the other side"
  })
  void theMtuIsWhatBothRoutesCarry(int clientRoute, int brokerRoute, int mtuBytes, String limit) {
    broker.card("b1", "10.1.0.1").network.routeMtuBytes = brokerRoute;
    client.card("c1", "10.1.0.2").network.routeMtuBytes = clientRoute;
    verbs.wireMtuBytes = gid -> mtuBytes;

    RdmaPath path = connect();

    assertThat(path.mtuBytes()).isEqualTo(mtuBytes);
    assertThat(path.mtuLimit()).isEqualTo(limit);
  }

  @ParameterizedTest
  @CsvSource({"10.1.0.1, from c1:1", "10.1.0.2, from 10.1.0.1"})
  void aBlackHoleInEitherDirectionIsFoundAndItsFixWorks(String towards, String expected) {
    broker.card("b1", "10.1.0.1");
    client.card("c1", "10.1.0.2");
    verbs.wireMtuBytes = to -> to.equals(Gid.of(address(towards))) ? 1023 : 4096;
    assertRefused("packets of 1024 bytes " + expected, "small ones arrive", "rdma.max.mtu.bytes");

    broker.settings.put(MAX_MTU_BYTES, "512");
    assertThat(connect().mtuBytes()).isEqualTo(512);
  }

  @Test
  void aBlackHoleIsNamedWhenTheDeviceOnlyFlushesTheRequest() {
    broker.card("b1", "10.1.0.1");
    client.card("c1", "10.1.0.2");
    verbs.wireMtuBytes = gid -> 512;
    verbs.lossStatus = Ibv.WC_WR_FLUSH_ERR;

    assertRefused("packets of 1024 bytes");
  }

  @Test
  void aPathThatCarriesNothingIsNotBlamedOnItsMtu() {
    broker.card("b1", "10.1.0.1");
    client.card("c1", "10.1.0.2");
    verbs.wireMtuBytes = gid -> -1;

    assertRefused("no packet passes from c1:1", "to 10.1.0.1", "UDP port 4791");
  }

  @Test
  void aGidFromAnotherNetworkNeedsTheBrokersLeave() {
    broker.card("b1", "10.1.0.1").network.defaultLink = "on-b1";
    client.card("c2", "10.2.0.2").network.defaultLink = "on-c2";
    assertRefused("at 10.0.0.2 offers the RDMA address 10.2.0.2", "rdma.peer.networks");

    broker.settings.put(PEER_NETWORKS, "2001:db8::/32, 10.2.0.0/15");
    assertThat(connect().route().orElseThrow().gateway()).contains(FakeNetwork.GATEWAY);
  }

  @Test
  void theControlConnectionsOwnGidNeedsNone() {
    broker.roce("b0", "10.0.0.1", false).settings.put(PEER_NETWORKS, "10.9.0.0/16");
    client.roce("c0", "10.0.0.2", false);

    assertThat(connect().why()).contains("control connection");
  }

  @ParameterizedTest
  @CsvSource({
    "224.0.0.1, 0, 10.1.0.1, no address that",
    "127.0.0.1, 0, 10.1.0.1, no address that",
    "0.0.0.0, 0, 10.1.0.1, no address that",
    "2001:db8::1, 0, 10.1.0.1, no address that",
    "10.1.0.2, 5, 10.1.0.1, on InfiniBand and the other on RoCE",
    "10.1.0.2, 0, 10.0.0.1, not offered on 10.0.0.1"
  })
  void anOfferThatFitsNoPortIsRefused(String gid, int lid, String target, String expected) {
    broker.card("b1", "10.1.0.1").network.defaultLink = "on-b1";
    broker.settings.put(PEER_NETWORKS, "0.0.0.0/0, ::/0");
    var from = new PeerAddress(Gid.of(address(gid)), lid, 1, 1, 1024, 1, true, 0xFFFF);
    byte[] offer = new VerbsOffer(from, Optional.of(address(target))).encode();

    assertThatThrownBy(() -> broker.ports().admit(offer, broker.control, client.control))
        .hasMessageContaining(expected);
  }

  @Test
  void anAnswerFromAnotherGidIsRefused() {
    broker.card("b1", "10.1.0.1").card("b2", "10.2.0.1");
    client.card("c1", "10.1.0.2");
    Endpoint endpoint = open();
    byte[] answer = accept(endpoint, address("10.2.0.1")).answer();

    assertThatThrownBy(() -> endpoint.connect(answer)).hasMessageContaining("GID 10.2.0.1");
  }

  @Test
  void onInfiniBandThePartitionIsThatOfTheBrokersIpoibLink() {
    broker.infiniBand("b1", IB_PREFIX, 0xFFFF, 0x0002, 0x8002).ipoib("10.1.0.1/24", 0x8002);
    client.infiniBand("other", IB_PREFIX + 1, 0xFFFF).infiniBand("c1", IB_PREFIX, 0xFFFF, 0x8002);
    verbs.wireMtuBytes = gid -> 4096;

    RdmaPath path = connect();

    assertThat(path.port().gid()).isEqualTo("fe80:0000:0000:0000:0000:0000:0000:0002");
    assertThat(path.mtuBytes()).as("the port's, whatever IPoIB has").isEqualTo(4096);
    assertThat(ofClientAndBroker(Ibv.QpAttr.PKEY_INDEX)).containsExactly(1, 2);
  }

  @Test
  void theUnusedEntriesOfAnInfiniBandGidTableAreNoPorts() {
    broker.infiniBand("b1", IB_PREFIX, 0xFFFF);
    client.infiniBand("c1", IB_PREFIX, 0xFFFF);
    verbs.wireMtuBytes = gid -> 4096;

    assertThat(connect().peer()).contains(address("fe80::1"));
    assertThat(client.ports().usable()).hasSize(1);
  }

  @Test
  void aPartitionThatOneSideLacksIsNamed() {
    broker.infiniBand("b1", IB_PREFIX, 0xFFFF, 0x8002).settings.put(PARTITION_KEY, "2");
    client.infiniBand("c1", IB_PREFIX, 0xFFFF);
    assertRefused("c1:1 is not in partition 0x0002", "subnet manager");

    client.settings.put(PARTITION_KEY, "0xffff");
    assertRefused("partition 0x0002 and the other in 0xffff", "rdma.partition.key");
  }

  private RdmaPath connect() {
    Endpoint endpoint = open();
    InetAddress chosen = broker.ports().admit(endpoint.offer(), broker.control, client.control);
    endpoint.connect(accept(endpoint, chosen).answer());
    return endpoint.path().orElseThrow();
  }

  private Endpoint open() {
    Endpoint endpoint =
        client.ports().open(broker.ports().advertise(broker.control), client.control);
    opened.add(endpoint);
    return endpoint;
  }

  private HostEndpoint accept(Endpoint endpoint, InetAddress chosen) {
    Host host = new VerbsHost(broker, chosen, broker.settings(), rig.loop, unused -> {});
    opened.add(host);
    return rig.accept(host.newDomain(), endpoint, new HostThread.Heard());
  }

  private void assertRefused(String... words) {
    assertThatThrownBy(this::connect)
        .isInstanceOf(TransportException.class)
        .hasMessageContainingAll(words);
  }

  private List<Integer> ofClientAndBroker(int attribute) {
    return verbs.all(FakeQueuePair.class).stream()
        .map(end -> Byte.toUnsignedInt(end.attributes.get(attribute)))
        .toList();
  }

  private static InetAddress address(String text) {
    return Addresses.of(text);
  }

  /** What one machine sees of the double. */
  private final class Machine implements Verbs {
    final FakeNetwork network = new FakeNetwork();
    final List<String> devices = new ArrayList<>();
    final Map<RdmaSettings.Key, String> settings = new EnumMap<>(RdmaSettings.Key.class);
    final InetAddress control;
    private final int number;

    Machine(int number) {
      this.number = number;
      control = address("10.0.0." + number);
      network.addLink("eth", "10.0.0." + number + "/24");
    }

    /** A RoCE card on a link and a subnet of its own. */
    Machine card(String name, String address) {
      network.addLink("on-" + name, address + "/24");
      return roce(name, address, false);
    }

    Machine roce(String name, String address, boolean software) {
      var port = new Port(device(name, software), Gid.of(address(address)), Port.NO_LID, 4);
      return add(name, new FakeVerbs.Card(Ibv.TRANSPORT_IB, List.of(port)));
    }

    Machine infiniBand(String name, long prefix, Integer... partitionKeys) {
      var port = new Port(device(name, false), new Gid(prefix, number), number, 4);
      // As on a card, the table's unused entries hold the prefix alone.
      var unused =
          new Port(new Device(name, 1, 4, 4096, false, true), new Gid(prefix, 0), number, 4);
      return add(
          name,
          new FakeVerbs.Card(Ibv.TRANSPORT_IB, List.of(port, unused), List.of(partitionKeys)));
    }

    void ipoib(String subnet, int partitionKey) {
      var ipoib = Optional.of(new IpNetwork.Ipoib(number, partitionKey));
      network.links.add(new IpNetwork.Link("ib0", 2044, List.of(Subnet.parse(subnet)), ipoib));
    }

    private static Device device(String name, boolean software) {
      return new Device(name, 1, 3, 4096, software, true);
    }

    private Machine add(String name, FakeVerbs.Card card) {
      verbs.devices.put(name, card);
      devices.remove(name);
      devices.add(name);
      return this;
    }

    RdmaSettings settings() {
      return RdmaSettings.of(key -> settings.getOrDefault(key, ""));
    }

    VerbsPorts ports() {
      return new VerbsPorts(this, settings(), unused -> {});
    }

    @Override
    public List<String> deviceNames() {
      return List.copyOf(devices);
    }

    @Override
    public DeviceContext open(String deviceName) {
      return verbs.open(deviceName);
    }

    @Override
    public IpNetwork network() {
      return network;
    }
  }
}
