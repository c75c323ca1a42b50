package io.penstock.systemtest.contract;

/** What a broker must do for the admin client and for raw requests, whichever clients are used. */
interface BrokerContract
    extends AdminContract,
        GroupAdminContract,
        ProduceWireContract,
        FetchWireContract,
        FetchSessionContract,
        TransactionWireContract,
        GroupWireContract,
        ConsumerProtocolWireContract {}
