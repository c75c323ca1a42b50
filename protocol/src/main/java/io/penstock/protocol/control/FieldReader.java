package io.penstock.protocol.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidRequestException;

/** Reads what {@link FieldWriter} wrote. It allocates only for bytes that are really there. */
final class FieldReader {
  private final ByteBuffer buffer;

  FieldReader(ByteBuffer message) {
    buffer = message.slice();
  }

  short int16() {
    return need(Short.BYTES).getShort();
  }

  int int32() {
    return need(Integer.BYTES).getInt();
  }

  long int64() {
    return need(Long.BYTES).getLong();
  }

  Uuid uuid() {
    return new Uuid(int64(), int64());
  }

  Opaque opaque() {
    return new Opaque(bytes());
  }

  String text() {
    return new String(bytes(), UTF_8);
  }

  <T> List<T> list(Function<FieldReader, T> item) {
    List<T> items = new ArrayList<>();
    for (int left = count(); left > 0; left--) {
      items.add(item.apply(this));
    }
    return List.copyOf(items);
  }

  private byte[] bytes() {
    byte[] bytes = new byte[count()];
    buffer.get(bytes);
    return bytes;
  }

  private int count() {
    int count = int32();
    need(count);
    return count;
  }

  private ByteBuffer need(int bytes) {
    if (bytes < 0 || bytes > buffer.remaining()) {
      throw new InvalidRequestException("A control message is shorter than its fields claim");
    }
    return buffer;
  }
}
