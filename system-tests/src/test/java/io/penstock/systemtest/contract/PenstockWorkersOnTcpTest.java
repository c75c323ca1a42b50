package io.penstock.systemtest.contract;

import io.penstock.client.Transport;
import org.junit.jupiter.api.extension.RegisterExtension;

class PenstockWorkersOnTcpTest implements ShareContract {
  @RegisterExtension
  static final ContractTarget target =
      ContractTarget.penstock(PenstockClients.on(Transport.TCP)).forShareGroups();
}
