package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.controller.Command;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** Who this data folder is and which cluster it belongs to, kept in a {@link MetadataFile}. */
final class Identity {
  /**
   * The file's content.
   *
   * @param clusterId zero until the folder joins a cluster
   * @param hasVoted whether this folder has ever been a voter of this generation
   * @param cleanEpoch the broker epoch of the last run if it has ended in order
   * @param voters as last heard: where to look for the leader, and the group's first configuration
   * @param generation which of the cluster's quorums those voters make up
   */
  record State(
      int nodeId,
      Uuid folderId,
      Uuid clusterId,
      boolean hasVoted,
      long cleanEpoch,
      List<Voter> voters,
      Generation generation) {}

  private static final String FILE = "identity";

  private final Path file;
  private final Voter self;
  private volatile State state;

  private Identity(Path file, State state, @Nullable HostPort address) {
    this.file = file;
    this.state = state;
    this.self = new Voter(state.nodeId(), state.folderId(), address);
  }

  static Identity open(Path dir, QuorumConfig config) throws IOException {
    Files.createDirectories(dir);
    // The log and the snapshots hold credentials.
    Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("rwx------"));
    Path file = dir.resolve(FILE);
    State state;
    if (Files.exists(file)) {
      state = MetadataFile.read(file, MetadataFormats.IDENTITY);
    } else {
      state =
          new State(
              config.nodeId(),
              Uuid.randomUuid(),
              Uuid.ZERO_UUID,
              false,
              Command.Register.UNCLEAN,
              List.of(),
              Generation.FIRST);
      MetadataFile.write(file, MetadataFormats.IDENTITY, state);
    }
    if (state.nodeId() != config.nodeId()) {
      throw new ConfigException(
          dir
              + " belongs to node.id "
              + state.nodeId()
              + ", not "
              + config.nodeId()
              + "; correct node.id or log.dirs");
    }
    return new Identity(file, state, config.address());
  }

  /** The identity of a stopped broker, at its last known address, or null. Changes nothing. */
  static @Nullable Identity read(Path dir) throws IOException {
    Path file = dir.resolve(FILE);
    State state;
    try {
      state = MetadataFile.read(file, MetadataFormats.IDENTITY);
    } catch (NoSuchFileException _) {
      return null;
    }
    Voter self = new Voter(state.nodeId(), state.folderId(), null);
    Voter listed = state.voters().stream().filter(self::isSame).findAny().orElse(self);
    return new Identity(file, state, listed.address());
  }

  Voter self() {
    return self;
  }

  Uuid clusterId() {
    return state.clusterId();
  }

  Generation generation() {
    return state.generation();
  }

  /** The Raft group. Its members take no message and no call from outside it. */
  Uuid groupId() {
    State now = state;
    return now.generation().groupIn(now.clusterId());
  }

  boolean hasCluster() {
    return !clusterId().equals(Uuid.ZERO_UUID);
  }

  boolean hasVoted() {
    return state.hasVoted();
  }

  List<Voter> voters() {
    return state.voters();
  }

  boolean isVoter() {
    return voters().stream().anyMatch(self::isSame);
  }

  boolean isOnlyVoter() {
    return isVoter() && voters().size() == 1;
  }

  long cleanEpoch() {
    return state.cleanEpoch();
  }

  synchronized void join(Uuid clusterId, Generation generation, List<Voter> voters) {
    save(clusterId, generation, hasVoted(), cleanEpoch(), voters);
  }

  /** Moves on to a later generation, while no Raft log is open. The former log stays on disk. */
  synchronized void enter(Generation next, List<Voter> voters) {
    save(clusterId(), next, false, cleanEpoch(), voters);
  }

  void setVoters(List<Voter> voters) {
    if (!voters.equals(voters())) {
      join(clusterId(), generation(), voters);
    }
  }

  synchronized void markVoted() {
    save(clusterId(), generation(), true, cleanEpoch(), voters());
  }

  synchronized void setCleanEpoch(long epoch) {
    save(clusterId(), generation(), hasVoted(), epoch, voters());
  }

  private void save(
      Uuid clusterId,
      Generation generation,
      boolean hasVoted,
      long cleanEpoch,
      List<Voter> voters) {
    State next =
        new State(self.id(), self.folderId(), clusterId, hasVoted, cleanEpoch, voters, generation);
    if (!next.equals(state)) {
      try {
        MetadataFile.write(file, MetadataFormats.IDENTITY, next);
      } catch (IOException e) {
        throw new UncheckedIOException("Can't write " + file + ": " + e.getMessage(), e);
      }
      state = next;
    }
  }
}
