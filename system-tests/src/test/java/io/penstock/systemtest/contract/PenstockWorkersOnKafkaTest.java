package io.penstock.systemtest.contract;

import io.penstock.client.Transport;
import org.junit.jupiter.api.extension.RegisterExtension;

class PenstockWorkersOnKafkaTest implements ShareContract {
  @RegisterExtension
  static final ContractTarget target =
      ContractTarget.apacheKafka(PenstockClients.on(Transport.TCP)).forShareGroups();
}
