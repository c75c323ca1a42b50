package io.penstock.systemtest.contract;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The parts of the contract that depend most on the transport. */
@RdmaTest
class PenstockClientsOnRdmaTest
    implements ProducerContract,
        ConsumerContract,
        WriterTransactionContract,
        DisruptionContract,
        ReplacedTopicContract {
  @RegisterExtension
  static final ContractTarget target = ContractTarget.penstock(PenstockClients.on(Transport.RDMA));
}
