package io.penstock.broker.raft;

import io.penstock.protocol.codec.Codec;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a {@link PeerCall}. Every one says who is answering and what it knows of the
 * quorum.
 *
 * @param clusterId zero if the sender's folder has yet to join a cluster
 * @param leaderId -1 if the sender knows of none
 */
record PeerReply(
    Voter sender,
    Uuid clusterId,
    int leaderId,
    List<Voter> voters,
    Outcome outcome,
    Generation generation) {
  Uuid groupId() {
    return generation.groupIn(clusterId);
  }

  /**
   * The result of the call itself.
   *
   * @param version the image that holds its effect
   */
  @SuppressWarnings("ArrayRecordComponent") // Bytes in passing, never compared.
  record Outcome(long version, @Nullable ApiException error, byte[] body) {
    static final Outcome EMPTY = new Outcome(0, null, new byte[0]);

    static <T> Outcome of(Codec<T> codec, T body) {
      return new Outcome(0, null, codec.encode(body));
    }

    static Outcome failure(Throwable failure) {
      return new Outcome(0, CallFailures.toApi(failure), new byte[0]);
    }

    Outcome orThrow() {
      if (error != null) {
        throw error;
      }
      return this;
    }

    /** The body, or the error thrown. */
    <T> T read(Codec<T> codec) {
      return codec.decode(orThrow().body);
    }
  }

  /**
   * What a voter has heard of the metadata leaders.
   *
   * @param lastIndex of its log
   * @param silenceNs since the newest leader spoke
   * @param earlierSilenceNs since it confirmed a leader of an earlier term, or was confirmed as one
   */
  record Testimony(long term, long lastIndex, long silenceNs, long earlierSilenceNs) {}

  /** What brings a broker's image up to date: a snapshot, or else a log entry. */
  @SuppressWarnings("ArrayRecordComponent") // Bytes in passing, never compared.
  record Update(boolean isSnapshot, byte[] content) {}
}
