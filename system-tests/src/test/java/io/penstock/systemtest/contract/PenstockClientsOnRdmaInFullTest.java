package io.penstock.systemtest.contract;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@RdmaTest
@Tag("long") // Minutes, on an emulated processor.
class PenstockClientsOnRdmaInFullTest implements WriterTransactionContract, ClientContract {
  @RegisterExtension
  static final ContractTarget target = ContractTarget.penstock(PenstockClients.on(Transport.RDMA));
}
