package io.penstock.rdma.verbs;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.wire.Envelope;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes the marked words of a host endpoint's mirrors into its peer's memory. Each write is copied
 * to a slot of the endpoint's own, so a mirror's bytes need not be registered, and may be freed at
 * any time. With no slot free, words stay marked. Under the {@link Switchboard}'s lock.
 */
final class Pushes {
  static final int SLOTS = 28;
  static final int SLOT_BYTES = 256;

  private static final int SLOT_WORDS = SLOT_BYTES / Long.BYTES;
  private static final int MAX_MIRRORS = 4096;

  private final WorkChain chain;
  private final Pinned pinned;
  private final ByteBuffer staging;
  private final int firstSlotPosition;

  /** The mirrors that have something to send, in turn. */
  private final ArrayDeque<Mirrored> due = new ArrayDeque<>();

  /** A bit for each free slot. A slot's number is its request's tag. */
  private long freeSlots = (1L << SLOTS) - 1;

  private int mirrors;

  Pushes(QueuePair queuePair, Pinned pinned, ByteBuffer staging, int firstSlotPosition) {
    this.pinned = pinned;
    this.staging = staging;
    this.firstSlotPosition = firstSlotPosition;
    chain = new WorkChain(queuePair, SLOTS);
  }

  Mirrored open(ByteBuffer bytes) {
    if (mirrors == MAX_MIRRORS) {
      throw new TransportException(Reason.LIMIT, "a connection has " + mirrors + " mirrors");
    }
    mirrors++;
    return new Mirrored(bytes);
  }

  void onCompleted(long tags) {
    freeSlots |= tags;
  }

  /** Posts as much as there are slots for, and returns whether that was all. */
  boolean send() {
    while (freeSlots != 0 && !due.isEmpty()) {
      Mirrored mirror = due.remove();
      mirror.queued = false;
      mirror.addWrite();
      mirror.queueIfDue();
    }
    chain.post();
    return due.isEmpty();
  }

  /** What is known of one mirror. */
  final class Mirrored {
    private final ByteBuffer bytes;
    private final int words;

    /** The word after the last stands for the one that tells a {@link VerbsMirror} of the end. */
    private final BitSet marked;

    private @Nullable VerbsGrant target;
    private boolean queued;
    private boolean closed;

    private Mirrored(ByteBuffer bytes) {
      this.bytes = bytes;
      words = bytes.capacity() / Long.BYTES;
      marked = new BitSet(words + 1);
    }

    void connect(VerbsGrant mirror) {
      if (target != null || mirror.length() != bytes.capacity()) {
        throw Envelope.VERBS_GRANT.malformed("it is a second mirror, or one of another length");
      } else if (!closed) {
        target = mirror;
        queueIfDue();
      }
    }

    void mark(int position, int length) {
      if (!closed) {
        marked.set(position / Long.BYTES, (position + length + Long.BYTES - 1) / Long.BYTES);
        queueIfDue();
      }
    }

    void close() {
      if (!closed) {
        closed = true;
        marked.clear();
        marked.set(words);
        mirrors -= target == null ? 1 : 0;
        queueIfDue();
      }
    }

    private void queueIfDue() {
      if (!queued && target != null && !marked.isEmpty()) {
        queued = true;
        due.add(this);
      }
    }

    private void addWrite() {
      VerbsGrant to = Objects.requireNonNull(target);
      int first = marked.nextSetBit(0);
      int end = Math.min(marked.nextClearBit(first), first + SLOT_WORDS);
      marked.clear(first, end);
      int slot = Long.numberOfTrailingZeros(freeSlots);
      freeSlots &= ~(1L << slot);
      int at = firstSlotPosition + slot * SLOT_BYTES;
      int position = first * Long.BYTES;
      int length = (end - first) * Long.BYTES;
      if (closed) {
        staging.putLong(at, -1);
        mirrors--;
      } else {
        staging.put(at, bytes, position, length);
      }
      chain.add(slot, Ibv.WR_RDMA_WRITE, pinned, at, length).aim(to.address() + position, to.key());
    }
  }
}
