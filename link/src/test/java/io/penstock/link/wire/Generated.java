package io.penstock.link.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageUtil;

/** Passes the client's hand-written messages through Kafka's generated classes. */
public final class Generated {
  private Generated() {}

  /** What a broker makes of a request, all of whose bytes it must use. */
  public static ApiMessage request(Call<?> call) {
    ApiMessage message = ApiKeys.forId(call.apiKey()).messageType.newRequest();
    ByteBuffer body = call.body().duplicate();
    message.read(new ByteBufferAccessor(body), (short) call.version());
    assertThat(body.remaining()).isZero();
    return message;
  }

  public static ByteBuffer bytes(ApiMessage message, int version) {
    return MessageUtil.toByteBufferAccessor(message, (short) version).buffer();
  }

  /** What the client makes of a reply. */
  public static <R> R answer(Call<R> call, ApiMessage reply) {
    return call.parse(bytes(reply, call.version()));
  }
}
