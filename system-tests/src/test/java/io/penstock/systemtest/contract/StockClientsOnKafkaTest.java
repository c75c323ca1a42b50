package io.penstock.systemtest.contract;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Proves the contract: a test that fails here expects something that Apache Kafka does not do. */
@Tag("long") // It runs none of Penstock.
class StockClientsOnKafkaTest implements ClientContract, BrokerContract {
  @RegisterExtension static final ContractTarget target = ContractTarget.apacheKafka(Clients.STOCK);
}
