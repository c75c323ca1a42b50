package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * What a broker tells the cluster about itself.
 *
 * @param metadataDir a folder of its own inside the data folder
 * @param endpoints the advertised address of each listener, by the listener's name
 * @param cleanShutdown whether the last run flushed every log
 * @param machineRestarted false only if the page cache is known to have been kept since
 * @param holdsLogs whether the data folder has any partition
 * @param pauseCleanup stops retention and compaction, before the broker follows older metadata
 */
public record LocalBroker(
    Path metadataDir,
    Map<String, HostPort> endpoints,
    boolean cleanShutdown,
    boolean machineRestarted,
    BooleanSupplier holdsLogs,
    Runnable pauseCleanup) {}
