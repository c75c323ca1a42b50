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
 * 48  batch: 1 to add its partition to its transaction, or 0
 *                                progress: the replica's broker epoch
 * 56  batch: 0                   progress: the replica's log end offset
 * 64  payload: one record batch, a part of a transactional id, or nothing
 * </pre>
 *
 * <p>A frame that fits the ring is published whole. A longer one is streamed through it.
 *
 * <p>A ring's transactional batches belong to the id that it last named. An id is UTF-8, and may be
 * longer than a ring, so it comes in parts: word 40 says where in the id a part begins, and word 48
 * how long the id is. A frame that ends that id's transaction has the producer's id in word 40, its
 * epoch in word 48, and in word 56 a 1 to commit or a 0 to abort.
 */
public final class Frame {
  public static final int HEADER_BYTES = 64;

  /** The most of a transactional id that one frame holds, which fits any ring. */
  public static final int MAX_ID_PART_BYTES = 1024;

  private static final int BATCH = 1;
  private static final int PROGRESS = 2;
  private static final int ID_PART = 3;
  private static final int END = 4;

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
    setBatch(lengthBytes, acks, false);
  }

  /** The same, saying whether the broker adds the partition to the batch's transaction. */
  public void setBatch(int lengthBytes, short acks, boolean addsPartition) {
    seal(Words.pack(BATCH, lengthBytes), acks, addsPartition ? 1 : 0, 0);
  }

  /** Makes this the header of a part of a transactional id, which gets no answer. */
  public void setIdPart(int partBytes, int position, int idBytes) {
    seal(Words.pack(ID_PART, partBytes), position, idBytes, 0);
  }

  /** Makes this the end of a transaction, which the broker answers with an {@link Ack}. */
  public void setEnd(long producerId, short producerEpoch, boolean commit) {
    seal(Words.pack(END, 0), producerId, producerEpoch, commit ? 1 : 0);
  }

  /** Makes this a follower's report of how far it has copied, which gets no answer. */
  public void setProgress(int replicaId, long brokerEpoch, long logEndOffset) {
    seal(Words.pack(PROGRESS, 0), replicaId, brokerEpoch, logEndOffset);
  }

  /** Whether the bytes are a header at all. */
  public boolean isValid() {
    return Words.get(header, 0) == checksum()
        && switch (Words.high(Words.get(header, 8))) {
          case BATCH -> payloadBytes() > 0;
          case PROGRESS, END -> payloadBytes() == 0;
          case ID_PART ->
              payloadBytes() >= 0
                  && payloadBytes() <= MAX_ID_PART_BYTES
                  && idPosition() >= 0
                  && idBytes() >= idPosition()
                  && idBytes() <= Short.MAX_VALUE
                  && payloadBytes() <= idBytes() - idPosition();
          default -> false;
        };
  }

  public boolean isIdPart() {
    return Words.high(Words.get(header, 8)) == ID_PART;
  }

  public boolean isEnd() {
    return Words.high(Words.get(header, 8)) == END;
  }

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

  public boolean addsPartition() {
    return Words.get(header, 48) != 0;
  }

  public int idPosition() {
    return (int) Words.get(header, 40);
  }

  public int idBytes() {
    return (int) Words.get(header, 48);
  }

  public long producerId() {
    return Words.get(header, 40);
  }

  public short producerEpoch() {
    return (short) Words.get(header, 48);
  }

  public boolean commits() {
    return Words.get(header, 56) != 0;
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
