package io.penstock.systemtest.contract;

import org.junit.jupiter.api.extension.RegisterExtension;

/** Proves the contract: a test that fails here expects something that Apache Kafka does not do. */
class StockClientsOnKafkaTest implements ClientContract, BrokerContract {
  @RegisterExtension static final ContractTarget target = ContractTarget.apacheKafka(Clients.STOCK);
}
