package io.penstock.stress;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

/** Jazzer's entry points, for any {@link FuzzTarget}. Jazzer itself bounds the time of a run. */
public final class Fuzzer {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private static FuzzTarget target;
  private static long runs;
  private static long accepted;

  private Fuzzer() {}

  /** Takes the target's class, and the corpus to put its seeds in. */
  public static void fuzzerInitialize(String[] arguments) throws Exception {
    var constructor = Class.forName(arguments[0]).getDeclaredConstructor();
    constructor.setAccessible(true);
    target = (FuzzTarget) constructor.newInstance();
    int number = 0;
    for (byte[] seed : target.seeds()) {
      assertThat(target.accepts(seed.clone())).as("seed %d is accepted", number).isTrue();
      Files.write(Path.of(arguments[1], "seed-" + number++), seed);
    }
  }

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    long before = THREADS.getTotalThreadAllocatedBytes();
    runs++;
    accepted += target.accepts(input.clone()) ? 1 : 0;
    long after = THREADS.getTotalThreadAllocatedBytes();
    if (after - before > target.allowedBytes(input)) {
      // The first time may have loaded and instrumented classes.
      target.accepts(input.clone());
      assertThat(THREADS.getTotalThreadAllocatedBytes() - after)
          .as("bytes allocated for an input of %d", input.length)
          .isLessThanOrEqualTo(target.allowedBytes(input));
    }
  }

  public static void fuzzerTearDown() {
    System.err.printf("Ran %,d inputs, of which %,d were accepted%n", runs, accepted);
  }
}
