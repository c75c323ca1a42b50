package io.penstock.systemtest.cluster;

import io.penstock.systemtest.harness.BrokerProcess;

/** The links between brokers and their clients, which a test can cut. */
interface Network {
  /** Has the broker start on this network from now on. */
  void connect(BrokerProcess broker);

  void cutBetween(BrokerProcess one, BrokerProcess other);

  /** Clients still reach the broker. */
  void cutFromBrokers(BrokerProcess broker);

  /** The broker still gets what clients send, but they get no answer. */
  void cutRepliesToClients(BrokerProcess broker);

  void mend();
}
