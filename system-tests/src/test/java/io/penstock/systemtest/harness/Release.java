package io.penstock.systemtest.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;

/** An earlier release of Penstock, built from the history: its broker, and its clients. */
public final class Release {
  private static final String COMMIT = System.getProperty("upgrade.from", "a91f8b3");
  private static final Duration BUILD_TIME = Duration.ofMinutes(4);

  private final Path lib;
  private final ClassLoader clients;

  private Release(Path lib) throws IOException {
    this.lib = lib;
    List<URL> jars = new ArrayList<>();
    try (Stream<Path> files = Files.list(lib.resolve("client"))) {
      for (Path jar : files.toList()) {
        jars.add(jar.toUri().toURL());
      }
    }
    clients = new URLClassLoader(jars.toArray(URL[]::new), new KafkaInterfaces());
  }

  /** The release that {@code -Dupgrade.from} names, by default the first. */
  public static Release build(Rig rig) throws IOException {
    assumeTrue(
        Files.exists(Machine.checkout().resolve(".git"))
            || Boolean.parseBoolean(System.getenv("CI")),
        "Earlier releases are built from git's history");
    Path script = Machine.checkout().resolve("tools/build-release");
    Child build = rig.program(script.toString(), COMMIT).start();
    Machine.await("the build of " + COMMIT).atMost(BUILD_TIME).until(() -> !build.isAlive());
    return new Release(Path.of(build.awaitSuccess().stdout().strip()));
  }

  public Producer<byte[], byte[]> producer(Map<String, Object> settings) {
    return client("PenstockProducer", settings, Serializer.class, new ByteArraySerializer());
  }

  public Consumer<byte[], byte[]> consumer(Map<String, Object> settings) {
    return client("PenstockConsumer", settings, Deserializer.class, new ByteArrayDeserializer());
  }

  String classPath() {
    return lib + "/*:" + lib + "/client/*";
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The class is named by text.
  private <T, C> T client(String name, Map<String, Object> settings, Class<C> type, C codec) {
    try {
      return (T)
          clients
              .loadClass("io.penstock.client." + name)
              .getConstructor(Map.class, type, type)
              .newInstance(settings, codec, codec);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot make " + COMMIT + "'s " + name, e);
    }
  }

  /** Shares Kafka's classes and the logger with the tests, and nothing of this Penstock. */
  private static final class KafkaInterfaces extends ClassLoader {
    KafkaInterfaces() {
      super(getPlatformClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      return name.startsWith("org.apache.kafka.") || name.startsWith("org.slf4j.")
          ? Release.class.getClassLoader().loadClass(name)
          : super.findClass(name);
    }
  }
}
