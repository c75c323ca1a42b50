package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Rig;

/**
 * A network namespace for each broker, routed through this process's own, where nftables cuts
 * links. No namespace has a name: each ends with its last process, and takes its links with it.
 */
final class Switchboard implements Network {
  private final Rig rig;

  /** Changes the caller's network, so it refuses any but a new and empty namespace. */
  Switchboard(Rig rig) {
    this.rig = rig;
    assertThat(rig.program("ip", "-oneline", "link", "show", "up").run().stdout())
        .as("links of a namespace that the test has to itself")
        .isEmpty();
    shell(
        """
        ip link set lo up
        echo 1 >/proc/sys/net/ipv4/ip_forward
        nft 'add table ip faults
          add chain ip faults between { type filter hook forward priority 0; }
          add chain ip faults inward { type filter hook input priority 0; }'
        """);
  }

  @Override
  public void connect(BrokerProcess broker) {
    Child holder =
        rig.program("unshare", "--net", "sh", "-c", "echo ready; exec sleep infinity")
            .start()
            .awaitStdout("ready");
    shell(
        """
        id=%d pid=%d
        ip link add name broker$id type veth peer name uplink netns $pid
        ip address add 10.0.$id.1/24 dev broker$id
        ip link set broker$id up
        nsenter --target $pid --net sh -ec "
          ip link set lo up
          ip address add 10.0.$id.2/24 dev uplink
          ip link set uplink up
          ip route add default via 10.0.$id.1"
        """
            .formatted(broker.id(), holder.pid()));
    broker
        .host("10.0." + broker.id() + ".2")
        .adjust(launch -> launch.under("nsenter", "--target", "" + holder.pid(), "--net"));
  }

  @Override
  public void cutBetween(BrokerProcess one, BrokerProcess other) {
    String both = "{ %s, %s }".formatted(one.host(), other.host());
    nft("add rule ip faults between ip saddr " + both + " ip daddr " + both + " drop");
  }

  @Override
  public void cutFromBrokers(BrokerProcess broker) {
    nft("add rule ip faults between ip saddr " + broker.host() + " drop");
    nft("add rule ip faults between ip daddr " + broker.host() + " drop");
  }

  @Override
  public void cutRepliesToClients(BrokerProcess broker) {
    nft("add rule ip faults inward ip saddr " + broker.host() + " drop");
  }

  @Override
  public void mend() {
    nft("flush table ip faults");
  }

  private void nft(String command) {
    rig.program("nft", command).run();
  }

  private void shell(String script) {
    rig.program("sh", "-ec", script).run();
  }
}
