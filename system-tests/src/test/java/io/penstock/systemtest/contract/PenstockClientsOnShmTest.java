package io.penstock.systemtest.contract;

import io.penstock.client.Transport;
import org.junit.jupiter.api.extension.RegisterExtension;

class PenstockClientsOnShmTest implements WriterTransactionContract, ClientContract {
  @RegisterExtension
  static final ContractTarget target = ContractTarget.penstock(PenstockClients.on(Transport.SHM));
}
