package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.controller.Command;
import io.penstock.broker.metadata.FieldReader;
import io.penstock.broker.metadata.FieldWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * Who this data folder is and which cluster it belongs to, kept in a {@link CheckedFile}.
 *
 * <pre>
 * int8 version = 1 | int32 node id | uuid folder id | uuid cluster id, zero until it joins one |
 * bool has voted | int64 clean epoch | list of voters: struct(int32 id, uuid folder id, address?)
 * </pre>
 */
final class Identity {
  private static final int VERSION = 1;

  /**
   * The file's content.
   *
   * @param hasVoted whether this folder has ever been a voter
   * @param cleanEpoch the broker epoch of the last run if it has ended in order
   * @param voters as last heard: where to look for the leader, and the group's first configuration
   */
  private record State(
      int nodeId,
      Uuid folderId,
      Uuid clusterId,
      boolean hasVoted,
      long cleanEpoch,
      List<Voter> voters) {}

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
    Path file = dir.resolve("identity");
    State state;
    if (Files.exists(file)) {
      state = CheckedFile.read(file, Identity::read);
    } else {
      state =
          new State(
              config.nodeId(),
              Uuid.randomUuid(),
              Uuid.ZERO_UUID,
              false,
              Command.Register.UNCLEAN,
              List.of());
      write(file, state);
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

  Voter self() {
    return self;
  }

  Uuid clusterId() {
    return state.clusterId();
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

  synchronized void join(Uuid clusterId, List<Voter> voters) {
    save(clusterId, hasVoted(), cleanEpoch(), voters);
  }

  void setVoters(List<Voter> voters) {
    if (!voters.equals(voters())) {
      join(clusterId(), voters);
    }
  }

  synchronized void markVoted() {
    save(clusterId(), true, cleanEpoch(), voters());
  }

  synchronized void setCleanEpoch(long epoch) {
    save(clusterId(), hasVoted(), epoch, voters());
  }

  private void save(Uuid clusterId, boolean hasVoted, long cleanEpoch, List<Voter> voters) {
    State next = new State(self.id(), self.folderId(), clusterId, hasVoted, cleanEpoch, voters);
    if (!next.equals(state)) {
      try {
        write(file, next);
      } catch (IOException e) {
        throw new UncheckedIOException("Can't write " + file + ": " + e.getMessage(), e);
      }
      state = next;
    }
  }

  private static State read(FieldReader in) {
    in.version(VERSION, "The identity");
    return new State(in.int32(), in.uuid(), in.uuid(), in.bool(), in.int64(), in.list(Voter::read));
  }

  private static void write(Path file, State state) throws IOException {
    FieldWriter out =
        new FieldWriter()
            .int8(VERSION)
            .int32(state.nodeId())
            .uuid(state.folderId())
            .uuid(state.clusterId());
    out.bool(state.hasVoted()).int64(state.cleanEpoch()).list(state.voters(), Voter::write);
    CheckedFile.write(file, out.toBytes());
  }
}
