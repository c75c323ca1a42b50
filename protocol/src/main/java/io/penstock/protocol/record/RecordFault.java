package io.penstock.protocol.record;

/**
 * Why one record got its batch refused.
 *
 * @param index the record's place in the batch, from zero
 */
public record RecordFault(int index, String message) {
  /** The most that one answer lists. A batch with more is refused as a whole, with none. */
  public static final int MAX_LISTED = 10_000;
}
