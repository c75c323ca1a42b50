package io.penstock.systemtest.contract;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import org.junit.jupiter.api.extension.RegisterExtension;

@RdmaTest
class PenstockWorkersOnRdmaTest implements ShareEssentialsContract {
  @RegisterExtension
  static final ContractTarget target =
      ContractTarget.penstock(PenstockClients.on(Transport.RDMA)).forShareGroups();
}
