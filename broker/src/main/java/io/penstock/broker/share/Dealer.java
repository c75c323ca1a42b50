package io.penstock.broker.share;

import io.penstock.broker.share.LockTable.Lock;
import io.penstock.broker.share.LockTable.Span;
import io.penstock.broker.share.state.ShareRules;
import io.penstock.broker.share.state.ShareState;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Chooses the records of each deal, lowest offset first, and keeps the table supplied. */
final class Dealer {
  private final Site site;
  private final LockTable table;
  private final Backlog backlog;
  private final Runnable onSupplied;
  private ShareRules rules;
  private long generation;
  private long limitOffset;
  private boolean scanning;
  private boolean scanFailed;
  private boolean retired;

  Dealer(Site site, LockTable table, Backlog backlog, Runnable onSupplied) {
    this.site = site;
    this.table = table;
    this.backlog = backlog;
    this.onSupplied = onSupplied;
    rules = site.rules();
    generation = site.generation();
    backlog.clear(); // It may be of an earlier generation.
  }

  /** Catches up with the log and the group's rules. */
  void refresh() {
    ShareRules latest = site.rules();
    long latestGeneration = site.generation();
    if (generation != latestGeneration || rules.readCommitted() != latest.readCommitted()) {
      backlog.clear();
    }
    rules = latest;
    generation = latestGeneration;
    limitOffset = site.limitOffset(rules.readCommitted());
    table.skipTo(site.logStartOffset());
  }

  boolean canDeal() {
    return next() != null && table.heldRecords() < rules.maxRecordLocks();
  }

  /** Locks at least one record, if {@link #canDeal} has just said so. */
  Deal deal(Object owner, int room, Worker worker) {
    Span span = Objects.requireNonNull(next());
    StoredBatch first = Objects.requireNonNull(span.batch);
    int deliveries = span.deliveries;
    boolean suspect = isSuspect(deliveries);
    boolean exact = suspect || worker.limitsRecords();
    long budget = Math.min(room, rules.maxRecordLocks() - table.heldRecords());
    if (suspect) {
      boolean lastChance = deliveries >= rules.deliveryCountLimit() - 1;
      budget = Math.min(budget, lastChance ? 1 : Math.max(1, span.company / 2));
    }
    var lock = new Lock(owner, LockTable.deadlineNs(rules, site.nowNs()));
    var deal = new Deal(generation, first.segmentBaseOffset(), rules.lockDurationMs());
    long maxPosition = (long) first.position() + Math.max(worker.maxBytes(), first.sizeBytes());
    for (; span != null; span = deal.records() < budget ? next() : null) {
      StoredBatch batch = Objects.requireNonNull(span.batch);
      if (batch.segmentBaseOffset() != first.segmentBaseOffset()
          || (long) batch.position() + batch.sizeBytes() > maxPosition
          || (span.deliveries != deliveries && (suspect || isSuspect(span.deliveries)))
          || (deal.runCount() >= Math.max(1, worker.maxRuns())
              && !deal.continuesRun(span.firstOffset, span.deliveries + 1, batch))) {
        break;
      }
      long most =
          exact ? budget - deal.records() : ShareState.MAX_HELD_RECORDS - table.heldRecords();
      long records = Math.min(span.size(), most);
      table.lock(span, Math.toIntExact(records), lock);
      deal.add(span.firstOffset, span.nextOffset - 1, span.deliveries, batch);
    }
    return deal;
  }

  /** Has the log scanned, if the next deals need that. */
  void lookAhead() {
    if (scanning || scanFailed) {
      return;
    }
    Span first = table.firstAvailable();
    long fromOffset =
        first != null && !isPlaced(first)
            ? first.firstOffset
            : backlog.scanOffset(table.endOffset(), limitOffset);
    if (fromOffset >= 0 && fromOffset < limitOffset) {
      scanning = true;
      boolean readCommitted = rules.readCommitted();
      site.scan(
          fromOffset,
          readCommitted,
          batches -> onScan(fromOffset, readCommitted, batches),
          _ -> {
            scanning = false;
            scanFailed = true;
            site.remind();
          });
    }
  }

  void onTick() {
    scanFailed = false;
  }

  /** The backlog now serves another table, which would take a scan that skips ahead for a hole. */
  void retire() {
    retired = true;
  }

  private void onScan(long fromOffset, boolean readCommitted, List<StoredBatch> batches) {
    if (retired) {
      return;
    }
    scanning = false;
    refresh();
    if (batches.getFirst().generation() == generation && readCommitted == rules.readCommitted()) {
      table.place(fromOffset, batches);
      backlog.onScan(fromOffset, batches, table.endOffset());
    }
    onSupplied.run();
  }

  /** The span to deal next, unless the log has to be scanned or to grow first. */
  private @Nullable Span next() {
    Span span = table.firstAvailable();
    while (span == null) {
      StoredBatch batch = backlog.take(table.endOffset(), limitOffset, rules.readCommitted());
      if (batch == null) {
        return null;
      }
      table.admit(batch);
      span = table.firstAvailable();
    }
    return isPlaced(span) && span.nextOffset <= limitOffset ? span : null;
  }

  private boolean isPlaced(Span span) {
    return span.batch != null && span.batch.generation() == generation;
  }

  /**
   * Records that have failed this often may have one among them that kills its worker. As in Kafka,
   * they go out in halves, and for the last time singly, so that it takes no other with it.
   */
  private boolean isSuspect(int deliveries) {
    return deliveries >= Math.max(2, Math.ceilDiv(rules.deliveryCountLimit(), 2));
  }
}
