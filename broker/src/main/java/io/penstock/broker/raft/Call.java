package io.penstock.broker.raft;

import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.broker.metadata.FieldReader;
import io.penstock.broker.metadata.FieldWriter;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * A request from one broker to another's metadata port, in {@link FieldReader}'s terms.
 *
 * <pre>
 * int8 version = 1 | uuid cluster id, zero if the caller has none | int8 type | struct
 * </pre>
 */
sealed interface Call {
  int VERSION = 1;

  /** Type 1. Asks any broker, of any cluster, for nothing but the head of a {@link Reply}. */
  record Hello() implements Call {}

  /** Type 2. The body of the reply is a list of records. */
  record Submit(Command command) implements Call {}

  /** Type 3. The body of the reply is the lease, in nanoseconds from when this was sent. */
  record Beat(Heartbeat heartbeat, boolean wantsVote) implements Call {}

  /** Type 4. Waits for a newer image. The body is true and a snapshot, or false and changes. */
  record Fetch(long version) implements Call {}

  /** Type 5. The body of the reply is the quorum's status. */
  record Describe() implements Call {}

  /** Type 6. Gives a broker a vote, or takes it away. */
  record SetVote(int brokerId, boolean vote) implements Call {}

  /** Type 7. The leader tells a broker to open a Raft log, because it is about to get a vote. */
  record OpenLog(Uuid folderId, List<Voter> voters) implements Call {}

  /** Type 8. The leader tells a broker of its cluster, in case its folder was wiped. */
  record Invite(int brokerId, Uuid clusterId, List<Voter> voters) implements Call {}

  static byte[] encode(Uuid clusterId, Call call) {
    FieldWriter out = new FieldWriter().int8(VERSION).uuid(clusterId);
    FieldWriter written =
        switch (call) {
          case Hello _ -> out.int8(1).struct(_ -> {});
          case Submit c -> out.int8(2).struct(s -> CommandFormat.write(s, c.command()));
          case Beat c ->
              out.int8(3)
                  .struct(s -> CommandFormat.writeHeartbeat(s.bool(c.wantsVote()), c.heartbeat()));
          case Fetch c -> out.int8(4).struct(s -> s.int64(c.version()));
          case Describe _ -> out.int8(5).struct(_ -> {});
          case SetVote c -> out.int8(6).struct(s -> s.int32(c.brokerId()).bool(c.vote()));
          case OpenLog c ->
              out.int8(7).struct(s -> s.uuid(c.folderId()).list(c.voters(), Voter::write));
          case Invite c ->
              out.int8(8)
                  .struct(
                      s ->
                          s.int32(c.brokerId()).uuid(c.clusterId()).list(c.voters(), Voter::write));
        };
    return written.toBytes();
  }

  /** Reads a call to a broker of the given cluster, refusing one that was meant for another. */
  static Call decode(Uuid clusterId, byte[] bytes) {
    FieldReader reader = new FieldReader(bytes).version(VERSION, "A call between brokers");
    Uuid callersCluster = reader.uuid();
    int type = reader.int8();
    if (type != 1 && type != 8 && !callersCluster.equals(clusterId)) {
      throw new InconsistentClusterIdException(
          "A broker of cluster " + callersCluster + " called one of cluster " + clusterId);
    }
    FieldReader in = reader.struct();
    return switch (type) {
      case 1 -> new Hello();
      case 2 -> new Submit(CommandFormat.read(in));
      case 3 -> {
        boolean wantsVote = in.bool();
        yield new Beat(CommandFormat.readHeartbeat(in), wantsVote);
      }
      case 4 -> new Fetch(in.int64());
      case 5 -> new Describe();
      case 6 -> new SetVote(in.int32(), in.bool());
      case 7 -> new OpenLog(in.uuid(), in.list(Voter::read));
      case 8 -> new Invite(in.int32(), in.uuid(), in.list(Voter::read));
      default ->
          throw new UnsupportedVersionException("Call type " + type + " is from a newer Penstock");
    };
  }
}
