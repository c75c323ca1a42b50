package io.penstock.protocol.status;

import io.penstock.protocol.Words;
import java.nio.ByteBuffer;

/**
 * The status tables of one principal, and the stamps that lead a reader to the entries that have
 * changed. Version 3, in little-endian words:
 *
 * <pre>
 *  summary     0  the stamp of table 0, of table 1, and so on to 4096
 *  table       0  the stamp of its group 0, of group 1, and so on to 128
 *            128  16 groups of 16 entries, each a {@link StatusEntry}
 * </pre>
 *
 * <p>A stamp is a hash of the latest change below it, and means only that it differs from every
 * earlier one. So any number of threads may write it without a lock or an atomic, a slow reader is
 * never overrun, and a torn stamp costs one look too many. A reader takes a stamp before it reads
 * what lies below.
 */
public final class StatusLayout {
  /** The layout's version, which a grant of a table or a summary states. */
  public static final int VERSION = 3;

  /** The entries under one stamp of a table. */
  public static final int GROUP_ENTRIES = 16;

  /** The groups in a table. */
  public static final int TABLE_GROUPS = 16;

  /** The entries in a table. */
  public static final int TABLE_ENTRIES = TABLE_GROUPS * GROUP_ENTRIES;

  /** The tables under one summary. */
  public static final int MAX_TABLES = 512;

  /** A table's length. */
  public static final int TABLE_BYTES = entryPosition(TABLE_ENTRIES);

  /** A summary's length. */
  public static final int SUMMARY_BYTES = stampPosition(MAX_TABLES);

  private StatusLayout() {}

  /** Where a group's stamp is in its table, or a table's in the summary. */
  public static int stampPosition(int number) {
    return number * Long.BYTES;
  }

  /** Where an entry is in its table. */
  public static int entryPosition(int index) {
    return stampPosition(TABLE_GROUPS) + index * StatusEntry.BYTES;
  }

  /** The inverse of {@link #entryPosition}. */
  public static int entryIndex(int position) {
    return (position - entryPosition(0)) / StatusEntry.BYTES;
  }

  /** Announces an entry that this thread has just published. */
  public static void stamp(ByteBuffer summary, int tableNumber, ByteBuffer table, int index) {
    // The checksum covers the entry's sequence, and the index tells equal neighbours apart.
    long stamp = Words.mix(Words.get(table, entryPosition(index)), index);
    // Release: a reader that saw a stamp before what lies below it would not look there again.
    Words.putRelease(table, stampPosition(index / GROUP_ENTRIES), stamp);
    Words.putRelease(summary, stampPosition(tableNumber), stamp);
  }
}
