package io.penstock.broker.raft;

import io.penstock.broker.metadata.FieldReader;
import io.penstock.broker.metadata.FieldWriter;
import io.penstock.broker.metadata.QuorumStatus;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a {@link Call}. Every one says who is answering and what it knows of the quorum.
 *
 * <pre>
 * int8 version = 1 | voter: the sender | uuid cluster id | int32 leader id | list of voters |
 * int64 image version | int32 Kafka error code | text? message | bytes body
 * </pre>
 *
 * @param clusterId zero if the sender's folder has yet to join a cluster
 * @param leaderId -1 if the sender knows of none
 */
record Reply(Voter sender, Uuid clusterId, int leaderId, List<Voter> voters, Outcome outcome) {
  /**
   * The result of the call itself.
   *
   * @param version the image that holds its effect
   */
  @SuppressWarnings("ArrayRecordComponent") // Bytes in passing, never compared.
  record Outcome(long version, @Nullable ApiException error, byte[] body) {
    static final Outcome EMPTY = new Outcome(0, null, new byte[0]);

    static Outcome of(FieldWriter body) {
      return new Outcome(0, null, body.toBytes());
    }

    static Outcome failure(Throwable failure) {
      return new Outcome(0, Failures.toApi(failure), new byte[0]);
    }

    /** The body, or the error thrown. */
    FieldReader read() {
      if (error != null) {
        throw error;
      }
      return new FieldReader(body);
    }
  }

  byte[] encode() {
    ApiException error = outcome.error();
    FieldWriter out = new FieldWriter().int8(Call.VERSION);
    Voter.write(out, sender);
    out.uuid(clusterId).int32(leaderId).list(voters, Voter::write).int64(outcome.version());
    out.int32(error == null ? 0 : Errors.forException(error).code())
        .optionalText(error == null ? null : error.getMessage());
    return out.bytes(outcome.body()).toBytes();
  }

  static Reply decode(byte[] bytes) {
    FieldReader in = new FieldReader(bytes).version(Call.VERSION, "A reply between brokers");
    return new Reply(
        Voter.read(in),
        in.uuid(),
        in.int32(),
        in.list(Voter::read),
        new Outcome(in.int64(), readError(in), in.bytes()));
  }

  /** Writes the body of the reply to {@link Call.Describe}. */
  static FieldWriter writeStatus(QuorumStatus status) {
    return new FieldWriter()
        .int32(status.leaderId())
        .int64(status.term())
        .int64(status.commitIndex())
        .list(
            status.members(),
            (out, m) ->
                out.struct(
                    s ->
                        s.int32(m.id())
                            .uuid(m.folderId())
                            .optionalAddress(m.address())
                            .bool(m.voter())
                            .int64(m.matchIndex())
                            .int64(m.silenceMs())));
  }

  static QuorumStatus readStatus(FieldReader reader) {
    return new QuorumStatus(
        reader.int32(),
        reader.int64(),
        reader.int64(),
        reader.list(
            item -> {
              FieldReader in = item.struct();
              return new QuorumStatus.Member(
                  in.int32(), in.uuid(), in.optionalAddress(), in.bool(), in.int64(), in.int64());
            }));
  }

  private static @Nullable ApiException readError(FieldReader in) {
    short code = (short) in.int32();
    String message = in.optionalText();
    return code == 0 ? null : Errors.forCode(code).exception(message);
  }
}
