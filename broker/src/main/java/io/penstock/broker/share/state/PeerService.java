package io.penstock.broker.share.state;

import io.penstock.broker.coordinator.OtherBrokers;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.ControlHandler;
import io.penstock.broker.security.Authorizer;
import io.penstock.link.wire.Call;
import io.penstock.protocol.codec.Codec;
import io.penstock.protocol.codec.FieldReader;
import io.penstock.protocol.codec.Schema;
import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.protocol.Errors;

/**
 * One kind of question that brokers ask each other, as a control request whose version names the
 * kind. The request is a list of questions, of any groups, and the reply has their answers in
 * order. Kafka's APIs would take a request for each group and each kind of operation.
 */
final class PeerService<Q, A> {
  private final short id;
  private final Supplier<Codec<List<Q>>> questions;
  private final Supplier<Codec<List<A>>> answers;
  private final OtherBrokers.Outbox<Q, A> outbox;

  /** Holds the codecs, which a broker that stands alone never derives. */
  private static final class Layouts {
    static final Schema SCHEMA =
        new Schema()
            .type(Errors.class, Codec.INT16.as(Errors::forCode, Errors::code))
            .type(
                StateCall.Kind.class, Codec.TEXT.as(StateCall.Kind::valueOf, StateCall.Kind::name));
  }

  PeerService(short id, Class<Q> question, Class<A> answer, OtherBrokers brokers) {
    this.id = id;
    questions = () -> Codec.list(Layouts.SCHEMA.of(question).struct());
    answers = () -> Codec.list(Layouts.SCHEMA.of(answer).struct());
    outbox = brokers.new Outbox<>(this::call);
  }

  /** Fails if the broker does not answer. */
  CompletableFuture<A> ask(int brokerId, Q question) {
    return outbox.ask(brokerId, question);
  }

  /** Answers brokers. Anyone else loses the connection. */
  void register(
      Apis apis, Authorizer authorizer, Function<List<Q>, List<CompletableFuture<A>>> serve) {
    apis.registerPeerService(
        id,
        (connection, body) -> {
          authorizer.requireCluster(connection, AclOperation.CLUSTER_ACTION);
          var all = serve.apply(new FieldReader(body).read(questions.get()));
          return CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
              .thenApply(_ -> all.stream().map(CompletableFuture::join).toList())
              .thenApply(found -> ByteBuffer.wrap(answers.get().encode(found)));
        });
  }

  private Call<Function<Q, A>> call(List<Q> asked) {
    return new Call<>(
        ControlHandler.API_KEY,
        id,
        ByteBuffer.wrap(questions.get().encode(asked)),
        in -> {
          Iterator<A> replies = new FieldReader(in.rest()).read(answers.get()).iterator();
          var byQuestion = new IdentityHashMap<Q, A>();
          asked.forEach(question -> byQuestion.put(question, replies.next()));
          return question -> Objects.requireNonNull(byQuestion.get(question));
        });
  }
}
