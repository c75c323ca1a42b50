package io.penstock.broker.metrics;

import io.penstock.broker.follower.Followers;
import io.penstock.broker.group.CommittedOffsets;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.network.KafkaServer;
import io.penstock.broker.onesided.OneSidedService;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.share.state.ShareCoordinator;
import io.penstock.broker.transaction.TransactionCoordinator;
import io.penstock.storage.disk.Room;
import java.nio.file.Path;
import java.util.Map;

/**
 * The parts of a running broker that are measured.
 *
 * @param peerSecurity Kafka's client settings for TLS and SASL on the listener between brokers
 */
public record Sources(
    Path dataFolder,
    Room room,
    KafkaServer server,
    MetadataView metadata,
    Partitions partitions,
    Followers followers,
    CommittedOffsets offsets,
    TransactionCoordinator transactions,
    ShareCoordinator shares,
    OneSidedService oneSided,
    Map<String, ?> peerSecurity) {}
