package io.penstock.systemtest.cluster;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** What one JVM holds, sampled at like moments of a long run, and whether that has grown. */
final class Levels {
  /** The heap is then all resident from the start, and the rest of the memory is native. */
  static final String[] JVM_OPTIONS = {
    "-Xms192m",
    "-Xmx192m",
    "-XX:+AlwaysPreTouch",
    "-XX:NativeMemoryTracking=summary",
    // Or a collection would leave some garbage in place, to spare itself the copying.
    "-XX:MarkSweepDeadRatio=0"
  };

  /**
   * By default glibc keeps the stacks of up to 40 ended threads, and spreads free memory over eight
   * arenas for each core. Both would look like leaks.
   */
  static final String GLIBC_TUNABLES = "glibc.pthread.stack_cache_size=0:glibc.malloc.arena_max=2";

  /** With fewer, a process is still loading classes and starting threads when the run ends. */
  static final int FEWEST_SAMPLES = 4;

  enum Gauge {
    /** After a full collection. A broker's 10,000 recent changes take an hour to reach 3 MiB. */
    HEAP_KIB(6144),
    /** What malloc has given out and not got back, to the JVM, direct buffers and libraries. */
    MALLOC_KIB(8192),
    /** All but the heap and the JVM's classes and code. This has malloc's half-used pages too. */
    RESIDENT_KIB(32_768),
    MAPPINGS(48),
    DESCRIPTORS(12),
    /** The metadata leader has about ten more than the other brokers. */
    THREADS(12);

    /** In an hour, any leak of a handle for each fault, or even for each tenth, is more. */
    final long slack;

    Gauge(long slack) {
      this.slack = slack;
    }
  }

  private static final String DIAGNOSES =
      """
      GC.class_histogram
      System.trim_native_heap
      System.native_heap_info
      VM.native_memory summary scale=KB
      """;

  private final String name;
  private final List<Map<Gauge, Long>> samples = new ArrayList<>();

  Levels(String name) {
    this.name = name;
  }

  /** Leaves in a file what explains the sample: classes, native memory, and handles by name. */
  void sample(Rig rig, long pid, Path details) throws IOException {
    Files.writeString(details, DIAGNOSES);
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    String report =
        rig.program(jcmd, "-J-XX:TieredStopAtLevel=1")
            .arguments("-J-Dsun.tools.attach.attachTimeout=" + Machine.patience().toMillis())
            .arguments("" + pid, "-f", details.toString())
            .run()
            .stdout();
    Path process = Path.of("/proc/" + pid);
    String status = Files.readString(process.resolve("status"));
    List<String> mappings = Files.readAllLines(process.resolve("maps"));
    List<String> descriptors = describe(process.resolve("fd"), Files::readSymbolicLink);
    List<String> threads =
        describe(process.resolve("task"), task -> Files.readString(task.resolve("comm")).strip());
    long jvmKib =
        Stream.of("Java Heap", "Code", "Class", "Metaspace")
            .mapToLong(kind -> number(report, "- +" + kind + " \\(reserved=\\d+KB, committed="))
            .sum();
    add(
        Map.of(
            Gauge.HEAP_KIB,
            number(report, "\nTotal +\\d+ +") / 1024,
            Gauge.MALLOC_KIB,
            mallocBytes(report) / 1024,
            Gauge.RESIDENT_KIB,
            number(status, "RssAnon:\\s+") + number(status, "RssShmem:\\s+") - jvmKib,
            Gauge.MAPPINGS,
            (long) mappings.size(),
            Gauge.DESCRIPTORS,
            (long) descriptors.size(),
            Gauge.THREADS,
            (long) threads.size()));
    Files.write(
        details,
        Stream.of(List.of(report), mappings, descriptors, threads).flatMap(List::stream).toList());
  }

  void add(Map<Gauge, Long> sample) {
    samples.add(new EnumMap<>(sample));
  }

  boolean canJudge() {
    return samples.size() >= FEWEST_SAMPLES;
  }

  /** The gauges that ended above their start. */
  List<String> risen() {
    return Stream.of(Gauge.values())
        .filter(gauge -> end(gauge) > start(gauge) + gauge.slack)
        .map(this::describe)
        .toList();
  }

  List<String> summary() {
    return Stream.of(Gauge.values()).map(this::describe).toList();
  }

  String latest() {
    return name + " " + samples.getLast();
  }

  /** The most in the first sixth of the run, which is the warm-up. */
  private long start(Gauge gauge) {
    return values(gauge).limit(sixth()).max().orElseThrow();
  }

  /** The least in the last sixth, since a leak is in every sample and a passing burst is not. */
  private long end(Gauge gauge) {
    return values(gauge).skip(Math.max(0, samples.size() - sixth())).min().orElseThrow();
  }

  private int sixth() {
    return Math.max(2, samples.size() / 6);
  }

  private LongStream values(Gauge gauge) {
    return samples.stream().mapToLong(sample -> sample.get(gauge));
  }

  private String describe(Gauge gauge) {
    return "%s: %s from %d to %d, and may rise by %d"
        .formatted(name, gauge, start(gauge), end(gauge), gauge.slack);
  }

  /** From glibc's malloc_info, whose totals follow its last arena. */
  private static long mallocBytes(String report) {
    String totals = report.substring(report.lastIndexOf("</heap>"));
    ToLongFunction<String> size = type -> number(totals, "type=\"" + type + "\".*? size=\"");
    return size.applyAsLong("current")
        + size.applyAsLong("mmap")
        - size.applyAsLong("fast")
        - size.applyAsLong("rest");
  }

  private static long number(String text, String before) {
    Matcher matcher = Pattern.compile(before + "(\\d+)").matcher(text);
    if (!matcher.find()) {
      throw new AssertionError("Found no " + before + " in " + text);
    }
    return Long.parseLong(matcher.group(1));
  }

  private interface Describer {
    Object describe(Path entry) throws IOException;
  }

  private static List<String> describe(Path folder, Describer describer) throws IOException {
    List<String> names = new ArrayList<>();
    try (Stream<Path> entries = Files.list(folder)) {
      for (Path entry : entries.toList()) {
        try {
          names.add(folder.getFileName() + " " + describer.describe(entry));
        } catch (IOException ignored) {
          // It has gone since it was listed.
        }
      }
    }
    return names.stream().sorted().toList();
  }
}
