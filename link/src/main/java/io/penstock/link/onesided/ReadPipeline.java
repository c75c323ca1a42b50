package io.penstock.link.onesided;

import static java.util.Objects.requireNonNull;

import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.TransportException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the RDMA reads of all of a link's feeds running while the application works.
 *
 * <p>They land one behind the other in a ring of locked memory, which starts small and grows with
 * the backlog. Bytes stay there until their feed needs them. Only when another feed needs the room
 * are they handed over sooner, so a feed that nobody reads holds up no other.
 */
final class ReadPipeline {
  private static final int MIN_RING_BYTES = 64 << 10;
  private static final int MAX_RING_BYTES = 4 << 20;
  private static final int MAX_READ_BYTES = 256 << 10;

  /** Even the smallest ring has room for this many reads of its largest size. */
  private static final int MIN_READS = 4;

  /** Few enough for the send queue, where a post would otherwise wait for room. */
  private static final int MAX_READS = 32;

  /** What all feeds together may have fetched ahead, in the ring or on the heap. */
  private static final int AHEAD_BYTES = 32 << 20;

  private static final int MIN_AHEAD_BYTES = 16 << 10;
  private static final int CACHE_LINE_BYTES = 64;

  /** A feed, as the pipeline sees it. */
  interface Receiver {
    /** Copies the next bytes of its stream, which it may not have asked for yet. */
    void receive(ByteBuffer ring, int index, int lengthBytes);

    /** Posts what it wants ahead. Returns false if the ring had no room for all of it. */
    boolean postAhead();
  }

  private final Endpoint endpoint;
  private final LockedMemory lockable;
  private final Deque<Read> reads = new ArrayDeque<>();
  private final Deque<Stream> waitingForRoom = new ArrayDeque<>();
  private @Nullable ReadBuffer ring;
  private int ringBytes;
  private int maxRingBytes;

  /** Where the next read goes. It counts on past the ring's end. */
  private long head;

  // Counts of the endpoint's work requests: through the last read, and through one seen to be done.
  private long posted;
  private long landed;

  private int streams;
  private int streamsBehind;

  ReadPipeline(Endpoint endpoint, LockedMemory lockable) {
    this.endpoint = endpoint;
    this.lockable = lockable;
    maxRingBytes = allowedRingBytes();
  }

  Stream open(Receiver receiver) {
    streams++;
    return new Stream(receiver);
  }

  /** Whether a read may still be on its way, so that any other would wait behind it. */
  boolean isUnderWay() {
    return landed < posted;
  }

  /** Gives what room there is to the streams that want it, in the order they asked. */
  void postAhead() {
    for (Stream stream; (stream = waitingForRoom.peek()) != null; waitingForRoom.remove()) {
      if (stream.behind && !stream.receiver.postAhead()) {
        return;
      }
      stream.waiting = false;
    }
  }

  /** Under a limit, rings grow only into its first half: the rest is for further links. */
  private int allowedRingBytes() {
    if (!lockable.binds()) {
      return MAX_RING_BYTES;
    }
    long spareBytes = lockable.limitBytes() / 2 - Ledger.process().count(Ledger.Item.PINNED_BYTES);
    return Integer.highestOneBit(
        (int) Math.max(2 * MIN_RING_BYTES, Math.min(MAX_RING_BYTES, spareBytes / 4)));
  }

  private void grow(long wantedBytes) {
    maxRingBytes = Math.max(ringBytes, Math.min(maxRingBytes, allowedRingBytes()));
    long fitting = Math.max(4L * ringBytes, 2 * Long.highestOneBit(wantedBytes));
    int bytes = (int) Math.min(maxRingBytes, Math.max(MIN_RING_BYTES, fitting));
    if (bytes == ringBytes) {
      return;
    }
    ReadBuffer larger;
    try {
      larger = endpoint.allocateReadBuffer(bytes);
    } catch (TransportException e) {
      if (e.reason() != TransportException.Reason.LIMIT || bytes == MIN_RING_BYTES) {
        throw e;
      }
      maxRingBytes = bytes / 2;
      grow(wantedBytes);
      return;
    }
    while (!reads.isEmpty()) {
      reads.element().stream.take(Integer.MAX_VALUE);
    }
    if (ring != null) {
      ring.close();
    }
    ring = larger;
    ringBytes = bytes;
    head = 0;
  }

  private int maxReadBytes() {
    return Math.min(MAX_READ_BYTES, maxRingBytes / MIN_READS);
  }

  /** Where a read would begin: at the head, or at the ring's start if it would cross the end. */
  private long placeFor(int lengthBytes) {
    int leftBytes = ringBytes - index(head);
    return lengthBytes <= leftBytes ? head : head + leftBytes;
  }

  private boolean fits(int lengthBytes) {
    return lengthBytes <= ringBytes
        && (reads.isEmpty()
            || placeFor(lengthBytes) + lengthBytes - reads.element().place <= ringBytes);
  }

  private int index(long place) {
    return (int) place & (ringBytes - 1);
  }

  private void await(Read read) {
    if (read.workRequests > landed) {
      endpoint.flush(read.workRequests);
      landed = read.workRequests;
    }
  }

  private void reclaim() {
    while (!reads.isEmpty() && reads.element().isSpent()) {
      reads.remove();
    }
    if (reads.isEmpty()) {
      head = 0; // So a reader at the tail keeps to a few pages.
    }
  }

  private static final class Read {
    final Stream stream;
    final long place;
    final int lengthBytes;
    final long workRequests;
    int takenBytes;

    Read(Stream stream, long place, int lengthBytes, long workRequests) {
      this.stream = stream;
      this.place = place;
      this.lengthBytes = lengthBytes;
      this.workRequests = workRequests;
    }

    boolean isSpent() {
      return takenBytes == lengthBytes;
    }
  }

  /** One feed's reads, whose bytes it receives in the order they were posted. */
  final class Stream {
    private final Receiver receiver;
    private final Deque<Read> own = new ArrayDeque<>(MIN_READS);
    private int pendingBytes;
    private boolean behind;
    private boolean waiting;

    private Stream(Receiver receiver) {
      this.receiver = receiver;
    }

    /** What has been posted and not yet received. */
    int pendingBytes() {
      return pendingBytes;
    }

    /** How far it may read ahead. Only the streams that have something to read share the room. */
    int shareBytes() {
      int sharers = Math.max(1, behind ? streamsBehind : streams);
      int ofHeap = Math.max(MIN_AHEAD_BYTES, Math.min(MAX_READ_BYTES, AHEAD_BYTES / sharers));
      return Math.max(maxRingBytes / sharers, ofHeap);
    }

    /** A shorter read is put off while more is to come, and the stream has bytes to go on with. */
    int worthwhileBytes() {
      return Math.min(maxReadBytes(), shareBytes() / 2);
    }

    /** Says whether the log has bytes that the feed wants and has not yet received. */
    void setBehind(boolean value) {
      if (behind != value) {
        behind = value;
        streamsBehind += value ? 1 : -1;
      }
    }

    /** Has {@link Receiver#postAhead} called in its turn. */
    void askForRoom() {
      if (!waiting) {
        waiting = true;
        waitingForRoom.add(this);
      }
    }

    /**
     * Posts a read of the first of these bytes. Their grant must stay leased until they have been
     * received or dropped.
     *
     * @param urgent whether to wait for the reads of other streams, if those fill the ring
     * @return false if there was no room
     */
    boolean post(RemoteRegion region, long position, long wantedBytes, boolean urgent) {
      if (ringBytes < maxRingBytes && !fits((int) Math.min(wantedBytes, maxReadBytes()))) {
        grow(wantedBytes);
      }
      int lengthBytes = (int) Math.min(wantedBytes, Math.min(ringBytes, maxReadBytes()));
      while (reads.size() == MAX_READS || !fits(lengthBytes)) {
        Read oldest = reads.element();
        if (oldest.stream == this || (!urgent && oldest.workRequests > landed)) {
          return false;
        }
        oldest.stream.take(Integer.MAX_VALUE);
      }
      long place = placeFor(lengthBytes);
      region.postRead(position, lengthBytes, requireNonNull(ring), index(place));
      posted = endpoint.workRequests();
      var read = new Read(this, place, lengthBytes, posted);
      reads.add(read);
      own.add(read);
      pendingBytes += lengthBytes;
      // A device writes whole cache lines fastest.
      head = place + ((lengthBytes + CACHE_LINE_BYTES - 1) & -CACHE_LINE_BYTES);
      return true;
    }

    /** Waits for its oldest read, and has the feed receive at most so much of that. */
    void take(int maxBytes) {
      Read read = own.element();
      await(read);
      int lengthBytes = Math.min(maxBytes, read.lengthBytes - read.takenBytes);
      receiver.receive(
          requireNonNull(ring).view(), index(read.place) + read.takenBytes, lengthBytes);
      read.takenBytes += lengthBytes;
      pendingBytes -= lengthBytes;
      if (read.isSpent()) {
        own.remove();
        reclaim();
      }
    }

    /** Waits for the reads all the same: were a window released first, the link would fail. */
    void drop() {
      setBehind(false);
      if (!own.isEmpty()) {
        await(own.getLast());
        own.forEach(read -> read.takenBytes = read.lengthBytes);
        own.clear();
        pendingBytes = 0;
        reclaim();
      }
    }

    void close() {
      streams--;
      drop();
    }
  }
}
