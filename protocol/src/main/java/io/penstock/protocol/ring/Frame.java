package io.penstock.protocol.ring;

import io.penstock.protocol.Words;
import java.nio.ByteBuffer;
import org.apache.kafka.common.Uuid;

/**
 * The header of one message in a ring, held in a private buffer of its own.
 *
 * <pre>
 *  0  checksum of the words below
 *  8  type (high half) | payload length (low half)
 * 16  topic id, high word
 * 24  topic id, low word
 * 32  partition | leader epoch
 * 40  batch: acks                progress: replica id
 * 48  batch: 0                   progress: the replica's broker epoch
 * 56  batch: 0                   progress: the replica's log end offset
 * 64  payload: one record batch, or nothing
 * </pre>
 *
 * <p>A frame that fits the ring is published whole. A longer one is streamed through it.
 */
public final class Frame {
  public static final int HEADER_BYTES = 64;

  private static final int BATCH = 1;
  private static final int PROGRESS = 2;

  private final ByteBuffer header = ByteBuffer.allocateDirect(HEADER_BYTES);

  /** The header's bytes, to copy into or out of a ring. */
  public ByteBuffer bytes() {
    return header;
  }

  /** Addresses the frame. Call this before {@link #setBatch} or {@link #setProgress}. */
  public void setPartition(Uuid topicId, int partition, int leaderEpoch) {
    Words.put(header, 16, topicId.getMostSignificantBits());
    Words.put(header, 24, topicId.getLeastSignificantBits());
    Words.put(header, 32, Words.pack(partition, leaderEpoch));
  }

  /** Makes this the header of a batch, which the broker answers with an {@link Ack}. */
  public void setBatch(int lengthBytes, short acks) {
    seal(Words.pack(BATCH, lengthBytes), acks, 0, 0);
  }

  /** Makes this a follower's report of how far it has copied, which gets no answer. */
  public void setProgress(int replicaId, long brokerEpoch, long logEndOffset) {
    seal(Words.pack(PROGRESS, 0), replicaId, brokerEpoch, logEndOffset);
  }

  /** Whether the bytes are a header at all. */
  public boolean isValid() {
    return Words.get(header, 0) == checksum()
        && (isBatch() ? payloadBytes() > 0 : Words.get(header, 8) == Words.pack(PROGRESS, 0));
  }

  /** Whether a valid frame is a batch, and not a progress report. */
  public boolean isBatch() {
    return Words.high(Words.get(header, 8)) == BATCH;
  }

  public int payloadBytes() {
    return Words.low(Words.get(header, 8));
  }

  public long topicIdHigh() {
    return Words.get(header, 16);
  }

  public long topicIdLow() {
    return Words.get(header, 24);
  }

  public int partition() {
    return Words.high(Words.get(header, 32));
  }

  public int leaderEpoch() {
    return Words.low(Words.get(header, 32));
  }

  public short acks() {
    return (short) Words.get(header, 40);
  }

  public int replicaId() {
    return (int) Words.get(header, 40);
  }

  public long brokerEpoch() {
    return Words.get(header, 48);
  }

  public long logEndOffset() {
    return Words.get(header, 56);
  }

  private void seal(long typeAndLength, long first, long second, long third) {
    Words.put(header, 8, typeAndLength);
    Words.put(header, 40, first);
    Words.put(header, 48, second);
    Words.put(header, 56, third);
    Words.put(header, 0, checksum());
  }

  private long checksum() {
    long checksum = Words.SEED;
    for (int position = Long.BYTES; position < HEADER_BYTES; position += Long.BYTES) {
      checksum = Words.mix(checksum, Words.get(header, position));
    }
    return checksum;
  }
}
