package io.penstock.systemtest.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/**
 * One seed's calls, and what each gave on Kafka's client.
 *
 * @param <S> a client under test, with topics of its own
 */
final class Script<S extends AutoCloseable> {
  /** Its result is compared as text, so it must hold nothing that differs between subjects. */
  @FunctionalInterface
  interface Action<S> {
    Object apply(S subject) throws Exception;
  }

  record Call<S>(String text, Action<S> action) {}

  private final long seed;
  private final List<Call<S>> calls;
  private final List<String> expected = new ArrayList<>();

  /** Makes the calls on the reference, and closes it. */
  Script(long seed, List<Call<S>> calls, Supplier<S> reference) throws Exception {
    this.seed = seed;
    this.calls = calls;
    try (S subject = reference.get()) {
      for (Call<S> call : calls) {
        expected.add(outcome(call, subject));
      }
    }
  }

  /** So many seeds, or {@code -Ddifferential.seeds}, from {@code -Ddifferential.first} on. */
  static LongStream seeds(int count) {
    long first = Long.getLong("differential.first", 0);
    return LongStream.range(first, first + Integer.getInteger("differential.seeds", count));
  }

  /** Makes the calls on a candidate, and closes it. Fails at the first outcome that differs. */
  void check(String name, Supplier<S> candidate) throws Exception {
    try (S subject = candidate.get()) {
      for (int i = 0; i < calls.size(); i++) {
        String actual = outcome(calls.get(i), subject);
        if (!actual.equals(expected.get(i))) {
          throw new AssertionError(report(name, i, actual));
        }
      }
    }
  }

  private String outcome(Call<S> call, S subject) {
    try {
      return String.valueOf(call.action().apply(subject));
    } catch (Exception e) {
      return "throws " + e.getClass().getName();
    } catch (AssertionError e) {
      throw new AssertionError(
          "Seed %d could not make the call %s".formatted(seed, call.text()), e);
    }
  }

  private String report(String name, int last, String actual) {
    var text = new StringBuilder();
    text.append("%s differs from Kafka. Repeat with -Ddifferential.first=%d".formatted(name, seed));
    text.append(" -Ddifferential.seeds=1\n");
    for (int i = 0; i <= last; i++) {
      text.append("  %s -> %s\n".formatted(calls.get(i).text(), expected.get(i)));
    }
    return text.append("  but on %s -> %s".formatted(name, actual)).toString();
  }
}
