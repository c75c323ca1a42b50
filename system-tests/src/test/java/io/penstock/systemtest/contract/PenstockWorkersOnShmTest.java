package io.penstock.systemtest.contract;

import io.penstock.client.Transport;
import org.junit.jupiter.api.extension.RegisterExtension;

class PenstockWorkersOnShmTest implements ShareContract {
  @RegisterExtension
  static final ContractTarget target =
      ContractTarget.penstock(PenstockClients.on(Transport.SHM)).forShareGroups();
}
