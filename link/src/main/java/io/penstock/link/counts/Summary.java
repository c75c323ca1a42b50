package io.penstock.link.counts;

/**
 * What a {@link Tally} has seen. The totals are of all time, and the rest is of the recent {@code
 * seconds}. With no recent value, {@code min}, {@code max} and {@link #mean} are NaN.
 */
public record Summary(
    long totalCount, double total, long count, double sum, double min, double max, double seconds) {
  public static final Summary EMPTY = new Summary(0, 0, 0, 0, Double.NaN, Double.NaN, 0);

  public Summary plus(Summary other) {
    return new Summary(
        totalCount + other.totalCount,
        total + other.total,
        count + other.count,
        sum + other.sum,
        count == 0 || other.min < min ? other.min : min,
        count == 0 || other.max > max ? other.max : max,
        Math.max(seconds, other.seconds));
  }

  /** As if every value had been 1. */
  public Summary events() {
    double one = count == 0 ? Double.NaN : 1;
    return new Summary(totalCount, (double) totalCount, count, (double) count, one, one, seconds);
  }

  /** For values in nanoseconds. */
  public Summary inMillis() {
    return new Summary(totalCount, total / 1e6, count, sum / 1e6, min / 1e6, max / 1e6, seconds);
  }

  public double mean() {
    return sum / count;
  }

  public double perSecond() {
    return count == 0 ? 0 : sum / seconds;
  }
}
