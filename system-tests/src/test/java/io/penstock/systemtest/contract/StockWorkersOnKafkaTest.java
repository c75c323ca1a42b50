package io.penstock.systemtest.contract;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Proves the share contract: a test that fails here expects what Apache Kafka does not do. */
@Tag("long") // It runs none of Penstock.
class StockWorkersOnKafkaTest implements ShareContract {
  @RegisterExtension
  static final ContractTarget target = ContractTarget.apacheKafka(Clients.STOCK).forShareGroups();
}
