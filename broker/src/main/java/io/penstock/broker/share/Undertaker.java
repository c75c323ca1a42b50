package io.penstock.broker.share;

import java.util.List;

/**
 * Has a table's dead letters written, one batch at a time, and only then finishes their records.
 */
final class Undertaker {
  private static final int MAX_RANGES = 512;

  private final Site site;
  private final LockTable table;
  private final Runnable onBuried;
  private boolean writing;
  private boolean failed;

  Undertaker(Site site, LockTable table, Runnable onBuried) {
    this.site = site;
    this.table = table;
    this.onBuried = onBuried;
  }

  void work() {
    if (table.hasDead() && !writing && !failed) {
      writing = true;
      List<DeadRecords> dead = table.dead(MAX_RANGES);
      site.writeLetters(
          dead,
          nextOffset -> onWritten(dead, nextOffset),
          _ -> {
            writing = false;
            failed = true;
            site.remind();
          });
    }
  }

  void onTick() {
    failed = false;
  }

  private void onWritten(List<DeadRecords> dead, long nextOffset) {
    writing = false;
    // Range by range, since others may have died in between meanwhile.
    for (DeadRecords records : dead) {
      if (records.firstOffset() < nextOffset) {
        table.bury(records.firstOffset(), Math.min(records.nextOffset(), nextOffset));
      }
    }
    onBuried.run();
  }
}
