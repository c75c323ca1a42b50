package io.penstock.protocol.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.stress.FuzzTarget;
import io.penstock.stress.Inputs;
import io.penstock.stress.Specimens;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.InvalidRequestException;

/** Control messages. The first byte says whether it is a request or a reply. */
final class ControlFuzz implements FuzzTarget {
  @Override
  public List<byte[]> seeds() {
    return Stream.concat(
            Specimens.ofEachKind(ControlRequest.class).stream()
                .map(request -> Inputs.choosing(0, Inputs.bytes(ControlCodec.encode(request)))),
            Specimens.ofEachKind(ControlReply.class).stream()
                .map(reply -> Inputs.choosing(1, Inputs.bytes(ControlCodec.encode(reply)))))
        .toList();
  }

  @Override
  public boolean accepts(byte[] input) {
    ByteBuffer message = ByteBuffer.wrap(Inputs.rest(input));
    return Inputs.choice(input, 2) == 0
        ? accepts(message, ControlCodec::decodeRequest, ControlCodec::encode)
        : accepts(message, ControlCodec::decodeReply, ControlCodec::encode);
  }

  private static <T> boolean accepts(
      ByteBuffer message, Function<ByteBuffer, T> decode, Function<T, ByteBuffer> encode) {
    T value;
    try {
      value = decode.apply(message);
    } catch (InvalidRequestException _) {
      return false;
    }
    assertThat(decode.apply(encode.apply(value))).isEqualTo(value);
    return true;
  }
}
