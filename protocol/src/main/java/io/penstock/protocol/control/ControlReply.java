package io.penstock.protocol.control;

import java.util.List;

/** A broker's answer to a {@link ControlRequest}. */
public sealed interface ControlReply {
  /**
   * The request failed.
   *
   * @param errorCode one of Kafka's, or one of the constants here, which speak of the transport
   */
  record Refused(short errorCode, String message) implements ControlReply {
    /** The broker does not offer the transport on this listener. */
    public static final short NOT_OFFERED = 32_001;

    /** The two ends could not be joined. */
    public static final short UNREACHABLE = 32_002;

    /** A limit on pinned bytes, rings or leases is reached. */
    public static final short EXHAUSTED = 32_003;
  }

  /** There is nothing more to say. */
  record Done() implements ControlReply {}

  /** The broker's RDMA ports, among which the client chooses before it makes its offer. */
  record Ports(Opaque advertised) implements ControlReply {}

  /** The session has begun. It ends if the broker hears nothing for the timeout. */
  record Connected(Opaque answer, int heartbeatTimeoutMs) implements ControlReply {}

  /**
   * A feed's lease and its status entry.
   *
   * @param table the number of the table, which the session may read for as long as it lasts
   */
  record FeedOpened(int lease, long table, int entryPosition) implements ControlReply {}

  /** The watched leases that have moved on, and so are watched no longer. */
  record Moved(List<Integer> leases) implements ControlReply {}

  /** A table, a summary, a ring or slots, in the stated version of its layout. */
  record Granted(int lease, int layoutVersion, int lengthBytes, Opaque grant)
      implements ControlReply {}

  /**
   * A place in a log, and the window around it.
   *
   * @param lease 0 if nothing is leased; {@code grant} then holds the window's own bytes, if any
   * @param position the position that was asked for or found
   * @param start the position in the segment of the window's first byte
   * @param sealedEnd where the segment's batches end, or -1 if it may still grow
   * @param nextSegmentBaseOffset the segment after a sealed one, or -1
   * @param gapsBelowOffset from this offset on, each batch follows the last without a gap
   */
  record Window(
      int lease,
      long generation,
      long segmentBaseOffset,
      long position,
      long start,
      int lengthBytes,
      long sealedEnd,
      long nextSegmentBaseOffset,
      long gapsBelowOffset,
      Opaque grant)
      implements ControlReply {}

  /**
   * Aborted transactions whose markers lie at or after the offset that was asked for.
   *
   * @param generation the log's, or -1 if it changed meanwhile and the reader must ask again
   * @param throughOffset every aborted record below this offset is in one of them
   * @param abortCount if they are all that there are, the count for a status entry's to go on from;
   *     otherwise -1
   */
  record Aborts(long generation, long throughOffset, long abortCount, List<Abort> aborts)
      implements ControlReply {}

  /** A producer's records from an offset to its next marker. */
  record Abort(long producerId, long firstOffset) {}

  /** The broker's connections, and what it holds for them. */
  record Report(List<Client> clients, List<Count> counts) implements ControlReply {}

  /**
   * One connection.
   *
   * @param queuePair the broker's queue pair number, or -1 if the transport has none
   */
  record Client(
      String transport,
      String principal,
      String clientId,
      String address,
      int queuePair,
      long pinnedBytes,
      long ageMs) {}

  /**
   * How many objects of one kind the broker holds.
   *
   * @param kernel what the kernel says, or -1 if it was not asked or does not count them
   */
  record Count(String kind, long ledger, long kernel) {}

  /**
   * What the broker has for rdma.
   *
   * @param rdmaCore the release that it has loaded, or -1
   * @param lockedLimitBytes its {@code RLIMIT_MEMLOCK}, or -1 if that does not bind it
   * @param path its end of this connection's session; none without a session on rdma
   */
  record Facts(
      String kernel,
      int rdmaCore,
      long lockedLimitBytes,
      long budgetBytes,
      long leasedBytes,
      String howToRaiseBudget,
      List<PathEnd> path)
      implements ControlReply {}

  /** The broker's connections, its ledger and its budget, all of one moment. */
  record Surveyed(List<ClientPath> paths, List<Count> counts, Facts facts)
      implements ControlReply {}

  /**
   * A connection, and what explains its transport.
   *
   * @param software the name and version that the client gave, or empty
   * @param carriesRecords false for one on tcp that has neither produced nor fetched
   * @param metered whether a quota has the broker copy what a session reads
   */
  record ClientPath(
      Client client,
      String software,
      boolean carriesRecords,
      boolean metered,
      List<PassedOver> passedOver) {}

  /** The clients that keep deleted segments on disk. */
  record Holders(List<Holder> holders) implements ControlReply {}

  /**
   * One such client.
   *
   * @param connected false if its session has ended, which on shm takes no mapping away
   */
  record Holder(
      String transport,
      String principal,
      String clientId,
      String address,
      long deletedBytes,
      boolean connected) {}
}
