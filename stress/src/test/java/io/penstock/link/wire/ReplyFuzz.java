package io.penstock.link.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.link.ShareLink.Worker;
import io.penstock.stress.FuzzTarget;
import io.penstock.stress.Inputs;
import io.penstock.stress.Specimens;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageUtil;

/**
 * The Kafka replies that the client reads by hand. The first byte picks the call. Nothing that
 * Kafka's generated classes write may be called malformed.
 */
final class ReplyFuzz implements FuzzTarget {
  private final List<Call<?>> calls = calls();

  @SuppressWarnings("removal") // kafka-clients has no other way to make a member.
  private static List<Call<?>> calls() {
    var member = new ConsumerGroupMetadata("g");
    var worker = new Worker("g", "m", false);
    var producer = new SessionApis.ProducerId(1, (short) 0);
    var older = new TransactionCalls("id", producer, false);
    var newer = new TransactionCalls("id", producer, true);
    return List.of(
        FetchApi.call(new FetchApi.Options(-1, -1, 0, 1, 1, true), List.of()),
        ProduceApi.call(new WireWriter(), null, false, (short) -1, 0, List.of()),
        ProduceApi.call(new WireWriter(), "id", true, (short) -1, 0, List.of()),
        MetadataApi.allTopics(),
        GroupApis.commit(member, true, Map.of()),
        GroupApis.committed("g", List.of()),
        OffsetApis.listOffset(new TopicPartition("t", 0), 0, 0, false),
        OffsetApis.endsOfEpochs(Map.of(), -1),
        SessionApis.apiVersions("1", 32000),
        SessionApis.featureLevel("t"),
        SessionApis.saslHandshake("PLAIN"),
        SessionApis.saslAuthenticate(new byte[0]),
        SessionApis.initProducerId(),
        SessionApis.findCoordinator("g"),
        ShareApis.areServed(),
        ShareApis.heartbeat(worker, 0, null, null),
        ShareApis.fetch(worker, 0, new ShareApis.Limits(0, 0, 0, 0), Map.of(), List.of()),
        ShareApis.acknowledge(worker, 0, false, Map.of()),
        older.init(0),
        older.addPartitions(List.of()),
        older.addOffsets("g"),
        older.end(true),
        newer.commitOffsets(member, Map.of()),
        newer.end(true));
  }

  @Override
  public List<byte[]> seeds() {
    return IntStream.range(0, calls.size())
        .mapToObj(
            number -> {
              Call<?> call = calls.get(number);
              var schemas = ApiKeys.forId(call.apiKey()).messageType.responseSchemas();
              return Inputs.choosing(number, Specimens.ofKafka(schemas[call.version()]));
            })
        .toList();
  }

  @Override
  public boolean accepts(byte[] input) {
    Call<?> call = calls.get(Inputs.choice(input, calls.size()));
    byte[] reply = Inputs.rest(input);
    var _ = Exchanges.throttleMs(call.apiKey(), ByteBuffer.wrap(reply));
    ByteBuffer kafkas = rewrittenByKafka(call, reply);
    if (kafkas != null) {
      assertThat(isWellFormed(call, kafkas)).as("a reply that Kafka wrote is read").isTrue();
    }
    return isWellFormed(call, ByteBuffer.wrap(reply));
  }

  private static boolean isWellFormed(Call<?> call, ByteBuffer reply) {
    try {
      return call.parse(reply) != null;
    } catch (KafkaException e) { // Most are the errors that the reply states.
      return !(e.getCause() instanceof BufferUnderflowException);
    }
  }

  private static ByteBuffer rewrittenByKafka(Call<?> call, byte[] reply) {
    ApiMessage message = ApiKeys.forId(call.apiKey()).messageType.newResponse();
    try {
      message.read(new ByteBufferAccessor(ByteBuffer.wrap(reply)), (short) call.version());
      return MessageUtil.toByteBufferAccessor(message, (short) call.version()).buffer();
    } catch (RuntimeException _) {
      return null;
    }
  }
}
