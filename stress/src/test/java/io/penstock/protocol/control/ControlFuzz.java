package io.penstock.protocol.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.control.ControlCodec.Explanation;
import io.penstock.stress.FuzzTarget;
import io.penstock.stress.Inputs;
import io.penstock.stress.Specimens;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.common.errors.InvalidRequestException;

/** Control messages. The first byte says whether it is a request, a reply or an explanation. */
final class ControlFuzz implements FuzzTarget {
  @Override
  public List<byte[]> seeds() {
    List<byte[]> seeds = new ArrayList<>();
    for (ControlRequest request : Specimens.ofEachKind(ControlRequest.class)) {
      seeds.add(Inputs.choosing(0, Inputs.bytes(ControlCodec.encode(request))));
    }
    for (ControlReply reply : Specimens.ofEachKind(ControlReply.class)) {
      seeds.add(Inputs.choosing(1, Inputs.bytes(ControlCodec.encode(reply))));
    }
    var explanation = new Explanation(List.of(new PassedOver("shm", "unreachable", "why")));
    seeds.add(Inputs.choosing(2, ControlCodec.encode(explanation)));
    return seeds;
  }

  @Override
  public boolean accepts(byte[] input) {
    ByteBuffer message = ByteBuffer.wrap(Inputs.rest(input));
    return switch (Inputs.choice(input, 3)) {
      case 0 -> accepts(message, ControlCodec::decodeRequest, ControlCodec::encode);
      case 1 -> accepts(message, ControlCodec::decodeReply, ControlCodec::encode);
      default ->
          accepts(
              message,
              bytes -> ControlCodec.decodeExplanation(Inputs.bytes(bytes)),
              explanation -> ByteBuffer.wrap(ControlCodec.encode(explanation)));
    };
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
