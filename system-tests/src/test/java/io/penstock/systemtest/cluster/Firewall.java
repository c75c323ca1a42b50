package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Rig;

/**
 * Cuts sockets between processes on one host, where they can also share memory or an RDMA device.
 * Memory stays within reach, so a broker that has lost its place still has readers and writers.
 * Each broker runs under a group id of its own, by which nftables knows its packets.
 */
final class Firewall implements Network {
  private static final int FIRST_GROUP_ID = 60_000;

  private final Rig rig;
  private final Cluster cluster;

  /** Changes the caller's network, so it refuses any but the guest's or an empty namespace. */
  Firewall(Rig rig, Cluster cluster) {
    this.rig = rig;
    this.cluster = cluster;
    if (System.getenv("SOFTROCE_VM") == null) {
      assertThat(rig.program("ip", "-oneline", "link", "show", "up").run().stdout())
          .as("links of a namespace that the test has to itself")
          .isEmpty();
      rig.program("ip", "link", "set", "lo", "up").run();
    }
    nft("add table ip faults; add chain ip faults sent { type filter hook output priority 0; }");
    rig.own(this::mend);
  }

  @Override
  public void connect(BrokerProcess broker) {
    // A change of group forgets the signal that ends a child with its parent, unless it is kept.
    String group = "--regid=" + groupId(broker);
    broker.adjust(launch -> launch.under("setpriv", group, "--keep-groups", "--pdeathsig=keep"));
  }

  @Override
  public void cutBetween(BrokerProcess one, BrokerProcess other) {
    nft(dropRequests(one, other) + dropRequests(other, one));
  }

  @Override
  public void cutFromBrokers(BrokerProcess broker) {
    for (BrokerProcess other : cluster.brokers()) {
      if (other.id() != broker.id()) {
        cutBetween(broker, other);
      }
    }
  }

  @Override
  public void cutRepliesToClients(BrokerProcess broker) {
    nft("add rule ip faults sent tcp sport " + broker.port() + " drop");
  }

  @Override
  public void mend() {
    nft("flush table ip faults");
  }

  private String dropRequests(BrokerProcess from, BrokerProcess to) {
    return "add rule ip faults sent meta skgid %d tcp dport { %d, %d } drop;"
        .formatted(groupId(from), to.port(), cluster.quorumPort(to.id()));
  }

  private static int groupId(BrokerProcess broker) {
    return FIRST_GROUP_ID + broker.id();
  }

  private void nft(String command) {
    rig.program("nft", command).run();
  }
}
