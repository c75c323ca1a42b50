package io.penstock.systemtest.versions;

import io.penstock.systemtest.harness.Peers;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A version of kafka-clients that the client supports. */
enum Pinned {
  V3_9,
  V4_0,
  V4_1,
  V4_2,
  V4_3,
  V4_4;

  private static final List<String> LIBRARIES =
      List.of("kafka-clients", "zstd-jni", "lz4-java", "snappy-java", "slf4j-api", "slf4j-simple");

  boolean isBefore(Pinned other) {
    return compareTo(other) < 0;
  }

  /** The jar, with codecs and a logger: the oldest beside 3.9, and otherwise this build's. */
  List<Path> jars() {
    List<Path> jars = new ArrayList<>(this == V4_4 ? List.of() : Peers.client(toString()));
    for (String library : LIBRARIES) {
      if (jars.stream().noneMatch(jar -> jar.endsWith(library + ".jar"))) {
        jars.add(ofThisBuild(library));
      }
    }
    return jars;
  }

  /** A library's jar on the tests' class path. */
  static Path ofThisBuild(String library) {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .map(Path::of)
        .filter(jar -> jar.getFileName().toString().matches(library + "-\\d.*\\.jar"))
        .findFirst()
        .orElseThrow();
  }

  @Override
  public String toString() {
    return name().substring(1).replace('_', '.');
  }
}
