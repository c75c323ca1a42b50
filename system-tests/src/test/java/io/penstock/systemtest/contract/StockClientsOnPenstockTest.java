package io.penstock.systemtest.contract;

import org.junit.jupiter.api.extension.RegisterExtension;

class StockClientsOnPenstockTest implements ClientContract, BrokerContract {
  @RegisterExtension static final ContractTarget target = ContractTarget.penstock(Clients.STOCK);
}
