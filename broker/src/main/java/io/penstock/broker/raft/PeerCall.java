package io.penstock.broker.raft;

import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.protocol.codec.Codec;
import io.penstock.protocol.codec.FieldReader;
import io.penstock.protocol.codec.FieldWriter;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InconsistentClusterIdException;

/** A request from one broker to another's metadata port. It travels behind a {@link Head}. */
sealed interface PeerCall {
  /** The numbers of the two calls that a broker of any cluster answers. */
  int HELLO = 1;

  int INVITE = 8;

  /** The id is that of the caller's Raft group, or zero if it has none. */
  record Head(Uuid clusterId) {}

  /**
   * Asks any broker, of any cluster, for the head of a {@link PeerReply}. The body is a {@link
   * PeerReply.Testimony}, or empty from a broker with no Raft log and from 0.1.0.
   */
  record Hello() implements PeerCall {}

  /** The body of the reply is a list of records. */
  record Submit(Command command) implements PeerCall {}

  /** The body of the reply is the lease, in nanoseconds from when this was sent. */
  record Beat(boolean wantsVote, Heartbeat heartbeat) implements PeerCall {}

  /** Waits for a newer image. The body of the reply is a {@link PeerReply.Update}. */
  record Fetch(long version) implements PeerCall {}

  /** The body of the reply is the quorum's status. */
  record Describe() implements PeerCall {}

  /** Gives a broker a vote, or takes it away. */
  record SetVote(int brokerId, boolean vote) implements PeerCall {}

  /** The leader tells a broker to open a Raft log, because it is about to get a vote. */
  record OpenLog(Uuid folderId, List<Voter> voters) implements PeerCall {}

  /** The leader tells a broker of its cluster, in case its folder was wiped. */
  record Invite(int brokerId, Uuid clusterId, List<Voter> voters, Generation generation)
      implements PeerCall {}

  static byte[] encode(Uuid clusterId, PeerCall call) {
    return new FieldWriter()
        .write(CallFormats.CALL_HEAD, new Head(clusterId))
        .write(CallFormats.CALL, call)
        .toBytes();
  }

  /** Reads a call to a broker of the given cluster, refusing one that was meant for another. */
  static PeerCall decode(Uuid clusterId, byte[] bytes) {
    FieldReader in = new FieldReader(ByteBuffer.wrap(bytes));
    Uuid callersCluster = in.read(CallFormats.CALL_HEAD).clusterId();
    int type = in.peek(Codec.INT8);
    if (type != HELLO && type != INVITE && !callersCluster.equals(clusterId)) {
      throw new InconsistentClusterIdException(
          "A broker of cluster " + callersCluster + " called one of cluster " + clusterId);
    }
    return in.read(CallFormats.CALL);
  }
}
