package io.penstock.stress;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Set;
import org.apache.kafka.coordinator.common.runtime.Deserializer;
import org.apache.kafka.coordinator.common.runtime.Serializer;

/** Fuzzes the records of a coordinator's topic. An input is a key's length, the key and a value. */
public abstract class CoordinatorRecords<R, F extends Serializer<R> & Deserializer<R>>
    implements FuzzTarget {
  private static final Set<Class<?>> REFUSALS =
      Set.of(RuntimeException.class, IllegalStateException.class, IllegalArgumentException.class);

  private final F format;

  protected CoordinatorRecords(F format) {
    this.format = format;
  }

  protected final byte[] seed(R record) {
    byte[] value = format.serializeValue(record);
    return seed(format.serializeKey(record), value == null ? new byte[0] : value);
  }

  protected static byte[] seed(byte[] key, byte[] value) {
    return Inputs.choosing(key.length, Inputs.join(key, value));
  }

  @Override
  public final boolean accepts(byte[] input) {
    byte[] rest = Inputs.rest(input);
    int keyBytes = Math.min(Inputs.choice(input, 256), rest.length);
    byte[] value = Arrays.copyOfRange(rest, keyBytes, rest.length);
    R record;
    try {
      record = read(Arrays.copyOf(rest, keyBytes), value.length == 0 ? null : value);
    } catch (Deserializer.UnknownRecordTypeException
        | Deserializer.UnknownRecordVersionException _) {
      return false;
    } catch (RuntimeException e) {
      // Kafka's classes refuse with the first two. Anything else is an accident, and explains
      // nothing.
      if (!REFUSALS.contains(e.getClass())) {
        throw e;
      }
      return false;
    }
    checkRoundTrip(record);
    return true;
  }

  protected void checkRoundTrip(R record) {
    assertThat(storedAgain(record)).isEqualTo(record);
  }

  protected final R storedAgain(R record) {
    return read(format.serializeKey(record), format.serializeValue(record));
  }

  private R read(byte[] key, byte[] value) {
    return format.deserialize(ByteBuffer.wrap(key), value == null ? null : ByteBuffer.wrap(value));
  }
}
