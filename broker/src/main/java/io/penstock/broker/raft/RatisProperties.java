package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;

/** Ratis's settings, where its defaults don't suit a small log inside another server. */
final class RatisProperties {
  /** Ratis refuses a larger entry. */
  static final int MAX_ENTRY_BYTES = 4 << 20;

  private RatisProperties() {}

  static RaftProperties create(QuorumConfig config, Path dir) {
    RaftProperties properties = new RaftProperties();
    // The server would open any log that it finds, before the folder is known to belong here.
    RaftServerConfigKeys.setStorageDir(properties, List.of(dir.resolve("nowhere").toFile()));
    setTimeouts(properties, config);
    setLog(properties, config);
    HostPort address = config.address();
    if (address == null) {
      RaftConfigKeys.Rpc.setType(properties, new NoNetworkRpc());
    } else {
      RaftConfigKeys.Rpc.setType(properties, new Confirmations.Transport());
      // By default it binds every interface, and opens two channels to each peer.
      GrpcConfigKeys.Server.setHost(properties, address.host());
      GrpcConfigKeys.Server.setPort(properties, address.port());
      GrpcConfigKeys.Server.setHeartbeatChannel(properties, false);
    }
    return properties;
  }

  static void beforeOpeningLog(
      RaftProperties properties, QuorumConfig config, Path dir, boolean onlyVoter) {
    RaftServerConfigKeys.setStorageDir(properties, List.of(dir.toFile()));
    // An only voter has no leader to wait for.
    TimeDuration first =
        onlyVoter ? TimeDuration.valueOf(10, TimeUnit.MILLISECONDS) : electionTimeout(config);
    RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMin(properties, first);
    RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMax(properties, first.multiply(1.25));
  }

  private static TimeDuration electionTimeout(QuorumConfig config) {
    return TimeDuration.valueOf(
        TimeUnit.NANOSECONDS.toMillis(config.electionTimeoutNs()), TimeUnit.MILLISECONDS);
  }

  private static void setTimeouts(RaftProperties properties, QuorumConfig config) {
    TimeDuration election = electionTimeout(config);
    // Later than LeaderWatch, whose candidate Ratis's own would split the vote with.
    RaftServerConfigKeys.Rpc.setTimeoutMin(properties, election.multiply(1.25));
    RaftServerConfigKeys.Rpc.setTimeoutMax(properties, election.multiply(1.5));
    // A deposed leader would otherwise sit out ten seconds, though it may have the only full log.
    RaftServerConfigKeys.LeaderElection.setLeaderStepDownWaitTime(properties, election.multiply(2));
    // A new voter's first answer can be slow, while it loads classes and a snapshot.
    RaftServerConfigKeys.setStagingTimeout(properties, election.multiply(15));
    // After a minute's pause, such as a laptop's sleep, Ratis would close the server for good.
    RaftServerConfigKeys.setCloseThreshold(properties, TimeDuration.valueOf(36_500, TimeUnit.DAYS));
    // Until a silent follower counts as slow, its sender can loop without waiting.
    RaftServerConfigKeys.Rpc.setSlownessTimeout(properties, election);
    // The default backs off to five seconds, which a restarted follower would have to wait.
    properties.set(RaftServerConfigKeys.Log.Appender.RETRY_POLICY_KEY, "10ms,5, 250ms,2000000000");
  }

  private static void setLog(RaftProperties properties, QuorumConfig config) {
    RaftServerConfigKeys.Snapshot.setAutoTriggerEnabled(properties, true);
    RaftServerConfigKeys.Snapshot.setAutoTriggerThreshold(properties, config.snapshotEntries());
    RaftServerConfigKeys.Snapshot.setRetentionFileNum(properties, 2);
    // A voter that stays away must not make the log grow: it gets a snapshot when it returns.
    RaftServerConfigKeys.Log.setPurgeUptoSnapshotIndex(properties, true);
    RaftServerConfigKeys.Log.setPurgeGap(properties, 1);
    // Only whole segments are purged, so one holds about as many entries as lie between snapshots.
    SizeInBytes segment =
        SizeInBytes.valueOf(Math.clamp(128L * config.snapshotEntries(), 1 << 10, 8 << 20));
    RaftServerConfigKeys.Log.setSegmentSizeMax(properties, segment);
    RaftServerConfigKeys.Log.setPreallocatedSize(properties, segment);
    RaftServerConfigKeys.Log.Appender.setBufferByteLimit(
        properties, SizeInBytes.valueOf(MAX_ENTRY_BYTES));
    RaftServerConfigKeys.Log.setWriteBufferSize(
        properties, SizeInBytes.valueOf(MAX_ENTRY_BYTES + 1024));
    // Ratis 3.3 would take a longer request for a repeat of one under way that begins at the same
    // index, and acknowledge entries that it never stored.
    RaftServerConfigKeys.Log.setAppendEntriesComposeEnabled(properties, false);
    // This entry after each commit is what tells followers of it before the next heartbeat.
    RaftServerConfigKeys.Log.setLogMetadataEnabled(properties, !config.standsAlone());
  }
}
