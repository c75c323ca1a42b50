package io.penstock.systemtest.contract;

import io.penstock.client.Transport;
import org.junit.jupiter.api.extension.RegisterExtension;

class PenstockClientsOnKafkaTest implements WriterTransactionContract, ClientContract {
  @RegisterExtension
  static final ContractTarget target =
      ContractTarget.apacheKafka(PenstockClients.on(Transport.TCP));
}
