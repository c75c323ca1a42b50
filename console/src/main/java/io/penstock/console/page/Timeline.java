package io.penstock.console.page;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The last ten minutes of a few figures. It samples on its own thread, and rests once no page has
 * asked for a while: a console that nobody looks at costs the cluster nothing.
 */
public final class Timeline implements AutoCloseable {
  private static final Duration PERIOD = Duration.ofSeconds(2);
  private static final Duration SPAN = Duration.ofMinutes(10);
  private static final Duration UNWATCHED = Duration.ofMinutes(2);

  private final Source source;
  private final Deque<Point> points = new ArrayDeque<>();
  private @Nullable Thread sampler;
  private long watchedNs;
  private boolean closed;

  /** Gives a few figures by name. One that is left out, or a failure, is a gap in its line. */
  @FunctionalInterface
  public interface Source {
    Map<String, ? extends Number> sample() throws Exception;
  }

  record Point(long timeMs, Map<String, ? extends Number> values) {}

  public Timeline(Source source) {
    this.source = source;
  }

  /** Starts the sampling, or keeps it going. */
  public synchronized Timeline watched() {
    watchedNs = System.nanoTime();
    if (sampler == null && !closed) {
      sampler = Thread.ofPlatform().daemon().name("console-timeline").start(this::run);
    }
    return this;
  }

  /** A plot of the figures with these names. {@code id} is its element's, unique in the page. */
  public Plot plot(String id, String title, Plot.Unit unit, List<String> names) {
    return Plot.of(id, title, unit, names, points());
  }

  /** When the oldest sample that is kept was taken, or now if there is none yet. */
  public synchronized Instant since() {
    return points.isEmpty() ? Instant.now() : Instant.ofEpochMilli(points.getFirst().timeMs());
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (sampler != null) {
      sampler.interrupt();
    }
  }

  private synchronized List<Point> points() {
    return List.copyOf(points);
  }

  private void run() {
    try {
      do {
        long startNs = System.nanoTime();
        add(sample());
        Duration took = Duration.ofNanos(System.nanoTime() - startNs);
        // A sample that is slow to take is taken less often, but never leaves a long gap.
        Thread.sleep(took.compareTo(PERIOD.dividedBy(2)) < 0 ? PERIOD.minus(took) : PERIOD);
      } while (goesOn());
    } catch (InterruptedException _) {
      // Closed.
    }
  }

  private Map<String, ? extends Number> sample() throws InterruptedException {
    try {
      return Map.copyOf(source.sample());
    } catch (InterruptedException e) {
      throw e;
    } catch (Exception _) {
      return Map.of();
    }
  }

  private synchronized boolean goesOn() {
    if (closed || System.nanoTime() - watchedNs > UNWATCHED.toNanos()) {
      add(Map.of());
      sampler = null;
    }
    return sampler != null;
  }

  private synchronized void add(Map<String, ? extends Number> values) {
    long nowMs = System.currentTimeMillis();
    // The clock may have been set back, and a plot's times must rise.
    points.removeIf(point -> point.timeMs() < nowMs - SPAN.toMillis() || point.timeMs() >= nowMs);
    points.add(new Point(nowMs, values));
  }
}
