package io.penstock.protocol.control;

import java.util.List;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * What a client asks of a broker. A connection first sends {@link Connect}, which makes it a
 * session. What the session is then given is a <em>lease</em>, named by a number, which lasts until
 * the client releases it or the connection ends. Any request may get {@link ControlReply.Refused}.
 */
public sealed interface ControlRequest {
  /**
   * Starts a session; answered by {@link ControlReply.Connected}. On rdma an enquiry in place of
   * the offer starts none, and is answered by {@link ControlReply.Ports}.
   */
  record Connect(String transport, Opaque offer) implements ControlRequest {}

  /** Shows that the client lives, and ends leases; answered by {@link ControlReply.Done}. */
  record Heartbeat(List<Integer> releases) implements ControlRequest {}

  /**
   * Leases a partition's status entry, and the right to ask for its windows; answered by {@link
   * ControlReply.FeedOpened}.
   *
   * @param replicaId the follower's broker id, or -1 for a consumer
   */
  record OpenFeed(Uuid topicId, int partition, int leaderEpoch, int replicaId)
      implements ControlRequest {}

  /** Asks for the table that holds a feed's entry; answered by {@link ControlReply.Granted}. */
  record GrantTable(int feed) implements ControlRequest {}

  /** Asks for the summary of the session's tables; answered by {@link ControlReply.Granted}. */
  record GrantSummary() implements ControlRequest {}

  /**
   * Asks for the window in which the batch with an offset starts; answered by {@link
   * ControlReply.Window}.
   */
  record Locate(int feed, long offset, List<Integer> releases) implements ControlRequest {}

  /** Asks for the window that holds a position; answered by {@link ControlReply.Window}. */
  record GrantWindow(
      int feed, long generation, long segmentBaseOffset, long position, List<Integer> releases)
      implements ControlRequest {}

  /** Asks what was aborted from a stable offset on; answered by {@link ControlReply.Aborts}. */
  record ListAborts(int feed, long offset) implements ControlRequest {}

  /**
   * Leases a ring of at most this capacity, on any agent; answered by {@link ControlReply.Granted}.
   */
  record OpenRing(int capacityBytes) implements ControlRequest {}

  /** The same on a named agent. */
  record OpenAgentRing(int capacityBytes, int agent) implements ControlRequest {}

  /**
   * Leases a large ring beside the one that the session has on an agent, until its writer is idle
   * or is asked for it; answered by {@link ControlReply.Granted}, or by {@link ControlReply.Done}
   * if there is none to be had now.
   */
  record BorrowRing(int capacityBytes, int agent) implements ControlRequest {}

  /**
   * Says where in the client's memory the broker is to write what changes in a lease; answered by
   * {@link ControlReply.Done}.
   */
  record ConnectMirror(int lease, Opaque address) implements ControlRequest {}

  /** Leases one offset slot for each partition; answered by {@link ControlReply.Granted}. */
  record OpenSlots(
      String groupId,
      String memberId,
      @Nullable String instanceId,
      int generation,
      List<SlotPartition> partitions)
      implements ControlRequest {}

  /**
   * Leases a desk, at which a share group's worker is served by one agent; answered by {@link
   * ControlReply.Granted}.
   *
   * @param limitsRecords whether a batch is to be split rather than more dealt than was asked for
   */
  record OpenDesk(String groupId, int agent, boolean limitsRecords) implements ControlRequest {}

  /**
   * Waits until a watched lease has moved on from what the client has seen, or the session sends
   * another of these; answered by {@link ControlReply.Moved}. A lease stays watched until an answer
   * has named it.
   */
  record Await(List<Seen> seen) implements ControlRequest {}

  /** On shm, asks for the session's one pager; answered by {@link ControlReply.Granted}. */
  record GrantPager() implements ControlRequest {}

  /**
   * As {@link Await}, from a client that listens to its pager until it sends one of those. The
   * broker may page it in place of an answer, and the lease then stays watched until it is {@link
   * Seen#WITHDRAWN}.
   */
  record AwaitPages(List<Seen> seen) implements ControlRequest {}

  /** Asks for every session, and needs none itself; answered by {@link ControlReply.Report}. */
  record Describe(boolean audit) implements ControlRequest {}

  /**
   * Asks who holds deleted segments, and needs no session; answered by {@link
   * ControlReply.Holders}.
   */
  record ListHolders() implements ControlRequest {}

  /**
   * Asks what the broker has for rdma, and needs no session; answered by {@link
   * ControlReply.Facts}.
   */
  record Inspect() implements ControlRequest {}

  /**
   * Asks how each client is connected and why, and needs no session; answered by {@link
   * ControlReply.Surveyed}.
   */
  record Survey() implements ControlRequest {}

  /**
   * Says what was read since the last of these, for the broker's metrics; answered by {@link
   * ControlReply.Done}. It serves as a heartbeat, but needs no session: the last one comes as that
   * ends.
   */
  record ReportReads(List<BytesRead> reads) implements ControlRequest {}

  /** The whole batches that a consumer or a follower has read of a partition. */
  record BytesRead(Uuid topicId, int partition, boolean follower, long bytes) {}

  /** The partition that a slot commits for. */
  record SlotPartition(String topic, int partition) {}

  /**
   * How far a client has followed a lease.
   *
   * @param progress a feed's status sequence; a ring's head plus its acknowledgements; the number
   *     of results published for slots; the number of a desk's notices
   */
  record Seen(int lease, long progress) {
    /** In place of a progress: the client no longer waits for this lease. */
    public static final long WITHDRAWN = Long.MAX_VALUE;
  }
}
