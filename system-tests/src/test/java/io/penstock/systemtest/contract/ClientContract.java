package io.penstock.systemtest.contract;

/** What every {@code Producer} and {@code Consumer} must do, on every broker and transport. */
interface ClientContract
    extends ProducerContract,
        ConsumerContract,
        PluginContract,
        CommitContract,
        TransactionContract,
        RebalanceContract,
        ConsumerProtocolContract,
        ConsumerStateContract,
        DisruptionContract,
        ReplacedTopicContract,
        CleanupContract {}
