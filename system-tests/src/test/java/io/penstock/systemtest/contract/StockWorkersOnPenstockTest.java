package io.penstock.systemtest.contract;

import org.junit.jupiter.api.extension.RegisterExtension;

class StockWorkersOnPenstockTest implements ShareContract {
  @RegisterExtension
  static final ContractTarget target = ContractTarget.penstock(Clients.STOCK).forShareGroups();
}
