package io.penstock.protocol.record;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.junit.jupiter.api.Test;

/** Kafka's clients run with the codecs that they do not use excluded from the build. */
class MissingCodecsTest {
  public static final class GzipRoundTrip implements IntSupplier {
    @Override
    public int getAsInt() {
      var compressor = new Compressor(Compression.GZIP, Compression.DEFAULT_LEVEL);
      ByteBuffer packed = compressor.compress(ByteBuffer.allocate(100), 0, 100);
      try (var decompressor = new Decompressor(Compression.GZIP, packed)) {
        return decompressor.read(new byte[200], 0, 200);
      }
    }
  }

  @Test
  void gzipNeedsNoneOfTheLibraries() throws Exception {
    URL[] path =
        Stream.of(GzipRoundTrip.class, Compressor.class, KafkaException.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .toArray(URL[]::new);
    try (var loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
      Object trip = loader.loadClass(GzipRoundTrip.class.getName()).getConstructor().newInstance();
      assertThat(((IntSupplier) trip).getAsInt()).isEqualTo(100);
    }
  }
}
