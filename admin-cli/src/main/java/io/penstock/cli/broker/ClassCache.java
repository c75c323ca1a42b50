package io.penstock.cli.broker;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The file from which a JVM maps a broker's classes, verified and linked. The launcher names it.
 */
record ClassCache(Path file) {
  /** Spares a broker that is stopped at once, and its first clients. */
  private static final Duration DELAY = Duration.ofSeconds(3);

  /** Making it takes up to 300 MiB, which must not get a small container killed. */
  private static final long MIN_MEMORY_BYTES = 2L << 30;

  /** Dies with the thread that starts it, and gets only processor time that nobody else wants. */
  private static final List<String> UNOBTRUSIVELY =
      List.of("setpriv", "--pdeathsig", "KILL", "chrt", "--idle", "0");

  /** The cache that the launcher wants made, if any. */
  static @Nullable ClassCache wanted() {
    String name = System.getProperty("penstock.class.cache");
    return name == null ? null : new ClassCache(Path.of(name).toAbsolutePath());
  }

  /** Makes that cache for later starts, unless another process is making it. */
  static void makeInBackground() {
    ClassCache cache = wanted();
    if (cache != null) {
      Thread.ofPlatform().name("penstock-class-cache").daemon().start(cache::makeUnobtrusively);
    }
  }

  Path folder() {
    return file.resolveSibling("");
  }

  /** Waits for any other maker, then replaces every cache in the folder. */
  void make() throws IOException, InterruptedException {
    try (FileChannel lockFile = openLockFile();
        FileLock _ = lockFile.lock()) {
      write(List.of());
    }
  }

  private void makeUnobtrusively() {
    Logger log = LoggerFactory.getLogger(ClassCache.class);
    try {
      Thread.sleep(DELAY);
      var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
      if (system.getTotalMemorySize() < MIN_MEMORY_BYTES) {
        return;
      }
      try (FileChannel lockFile = openLockFile();
          FileLock lock = lockFile.tryLock()) {
        if (lock != null && !Files.exists(file)) {
          write(UNOBTRUSIVELY);
          log.info("Made the class cache {}, for later starts", file);
        }
      }
    } catch (IOException | InterruptedException e) {
      log.info("Made no class cache, so later starts will be no quicker: {}", e.toString());
    }
  }

  private FileChannel openLockFile() throws IOException {
    return FileChannel.open(file.resolveSibling("class-cache.lock"), CREATE, WRITE);
  }

  private void write(List<String> wrapper) throws IOException, InterruptedException {
    // A maker that was killed has left its scratch folder.
    deleteAll("penstock-scratch-*");
    Path scratch = Files.createTempDirectory(folder(), "penstock-scratch-");
    try {
      Path draft = new CacheRehearsal(wrapper, scratch).run();
      requireUnchangedJars();
      // The JVM trusts the file, so it must be whole after a power loss, and only ours to write.
      Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-r--r--"));
      try (FileChannel written = FileChannel.open(draft, WRITE)) {
        written.force(true);
      }
      deleteAll("penstock-*.aot");
      Files.move(draft, file, ATOMIC_MOVE);
    } finally {
      Utils.delete(scratch.toFile());
    }
  }

  private void deleteAll(String glob) throws IOException {
    try (DirectoryStream<Path> matches = Files.newDirectoryStream(folder(), glob)) {
      for (Path match : matches) {
        Utils.delete(match.toFile());
      }
    }
  }

  /** The name stands for the jars as the launcher found them. */
  private static void requireUnchangedJars() throws IOException {
    long startMs = ManagementFactory.getRuntimeMXBean().getStartTime();
    for (String jar : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (((FileTime) Files.getAttribute(Path.of(jar), "unix:ctime")).toMillis() > startMs) {
        throw new IOException(jar + " has changed meanwhile");
      }
    }
  }
}
