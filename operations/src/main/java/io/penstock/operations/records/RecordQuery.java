package io.penstock.operations.records;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Which records of a topic to look for.
 *
 * @param partition null for all
 * @param committedOnly hides aborted transactions, and stops at the first that is open
 */
public record RecordQuery(
    @Nullable Integer partition, Start start, RecordFilter filter, boolean committedOnly) {

  /** Where to start, which also says which way to go. */
  public sealed interface Start {
    default boolean isNewestFirst() {
      return this instanceof Newest || this instanceof Before || this instanceof Since;
    }
  }

  public record Newest() implements Start {}

  public record Oldest() implements Start {}

  /** In a partition that lacks the offset, the nearest. */
  public record AtOffset(long offset) implements Start {}

  /** That offset and no other. */
  public record Only(long offset) implements Start {}

  public record AtTime(Instant time) implements Start {}

  public record After(OffsetVector place) implements Start {}

  public record Before(OffsetVector place) implements Start {}

  /** From the newest back to a place: one beat of following, which so never falls behind. */
  public record Since(OffsetVector place) implements Start {}
}
