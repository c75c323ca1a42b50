package io.penstock.systemtest.harness;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;

/**
 * The tests' classes, loaded and linked ahead of time. Most of a short-lived JVM's work is loading
 * classes, and the tests start many, some of them on an emulated processor.
 */
final class ClassCache {
  /** Names the cache's folder. Unset, as in an IDE, JVMs start the plain way. */
  private static final String FOLDER = System.getProperty("penstock.test.class.cache");

  /** Without the browser's driver, which no child needs and the guest would be slow to open. */
  private static final String OWN_CLASS_PATH =
      System.getProperty("java.class.path")
          .replaceAll("(?<![^:])[^:]*/com/microsoft/playwright/[^:]*:?", "")
          .replaceFirst(":$", "");

  private static String classPath;

  private ClassCache() {}

  /** Builds the cache, for tools/rdma-tests. */
  public static void main(String[] arguments) {
    classPath();
  }

  /** The class path to start a JVM with in place of the tests' own, which may have older parts. */
  static synchronized String classPath() {
    if (classPath == null) {
      boolean inUse = FOLDER != null && OWN_CLASS_PATH.endsWith(file("classes.jar").toString());
      try {
        classPath =
            FOLDER == null
                ? OWN_CLASS_PATH
                : inUse ? Files.readString(file("class-path")) : build();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return classPath;
  }

  /** The options for a JVM with this class path. */
  static List<String> options(String childClassPath) {
    return FOLDER != null && childClassPath.equals(classPath)
        ? List.of("-XX:AOTCache=" + file("classes.aot"))
        : List.of();
  }

  private static String build() throws IOException {
    Files.createDirectories(Path.of(FOLDER));
    String packed = pack();
    List<String> command = new ArrayList<>(Jvm.BROKERS.command());
    command.addAll(List.of("-XX:AOTCacheOutput=" + file("classes.aot"), "-cp", packed));
    command.addAll(List.of("org.junit.platform.console.ConsoleLauncher", "execute"));
    command.addAll(List.of("--details=testfeed", "--select-class=" + Rehearsal.class.getName()));
    File log = file("rehearsal.log").toFile();
    Process rehearsal =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log).start();
    if (rehearsal.onExit().join().exitValue() != 0) {
      throw new AssertionError("The rehearsal failed:\n" + Files.readString(log.toPath()));
    }
    Files.writeString(file("class-path"), packed);
    return packed;
  }

  /** The JVM caches only what comes from jars, so the class path's folders become one more. */
  private static String pack() throws IOException {
    List<String> jars = new ArrayList<>();
    Set<String> names = new HashSet<>(Set.of(JarFile.MANIFEST_NAME));
    var manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    // Or rdma-io would have to define its binding by hand, which the JVM can't cache.
    manifest.getMainAttributes().put(Attributes.Name.MULTI_RELEASE, "true");
    try (var jar = new JarOutputStream(Files.newOutputStream(file("classes.jar")), manifest)) {
      jar.setLevel(0);
      for (Path entry : Stream.of(OWN_CLASS_PATH.split(":")).map(Path::of).toList()) {
        if (Files.isRegularFile(entry)) {
          jars.add(entry.toString());
        } else if (Files.isDirectory(entry)) {
          addFolder(entry, jar, names);
        }
      }
    }
    jars.add(file("classes.jar").toString());
    return String.join(":", jars);
  }

  private static void addFolder(Path folder, JarOutputStream jar, Set<String> names)
      throws IOException {
    try (Stream<Path> tree = Files.walk(folder)) {
      for (Path file : tree.filter(Files::isRegularFile).toList()) {
        String name = folder.relativize(file).toString();
        if (names.add(name)) {
          jar.putNextEntry(new JarEntry(name));
          Files.copy(file, jar);
        }
      }
    }
  }

  private static Path file(String name) {
    return Path.of(FOLDER, name).toAbsolutePath().normalize();
  }
}
