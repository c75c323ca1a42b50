package io.penstock.broker.partition;

import io.penstock.broker.metadata.MetadataService;
import io.penstock.protocol.record.BatchValidator;
import java.util.concurrent.ScheduledExecutorService;

/**
 * What all of a broker's partitions have in common.
 *
 * @param agentValidator for the agent's use only
 * @param flushers the threads that wait for fsync
 */
record Shared(
    DataAgent agent,
    MetadataService metadata,
    Listeners listeners,
    BatchValidator agentValidator,
    ScheduledExecutorService flushers,
    long maxLagNs) {}
