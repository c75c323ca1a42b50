package io.penstock.client.produce;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The receipts that are not finished yet, and the callbacks that are due. Used under the lock. */
final class Receipts {
  /** Past this many callbacks waiting to run, senders wait as they would for memory. */
  private static final int MAX_QUEUED_CALLBACKS = 1 << 18;

  private @Nullable Receipt newest;
  private List<Receipt> due = new ArrayList<>();
  private int queuedCallbacks;
  private boolean announced;

  void add(Receipt receipt) {
    receipt.older = newest;
    if (newest != null) {
      newest.newer = receipt;
    }
    newest = receipt;
  }

  /** Oldest first. */
  List<Receipt> unfinished() {
    List<Receipt> all = new ArrayList<>();
    for (Receipt receipt = newest; receipt != null; receipt = receipt.older) {
      all.add(receipt);
    }
    Collections.reverse(all);
    return all;
  }

  /** Finishes a receipt, or returns false if callbacks must run first. */
  boolean onReported(Receipt receipt) {
    if (receipt.awaitsCallbacks()) {
      due.add(receipt);
      queuedCallbacks += receipt.callbackCount();
      return false;
    }
    receipt.finish();
    remove(receipt);
    return true;
  }

  boolean hasTooManyCallbacks() {
    return queuedCallbacks > MAX_QUEUED_CALLBACKS;
  }

  /** Whether callbacks are due, and this has not said so since some were last taken. */
  boolean announceDue() {
    boolean news = !announced && !due.isEmpty();
    announced |= news;
    return news;
  }

  /** The receipts to finish, in order. They are to be handed to {@link #onFinished}. */
  List<Receipt> takeDue() {
    if (due.isEmpty()) {
      return List.of();
    }
    announced = false;
    List<Receipt> taken = due;
    due = new ArrayList<>(taken.size());
    return taken;
  }

  void onFinished(List<Receipt> taken) {
    for (Receipt receipt : taken) {
      queuedCallbacks -= receipt.callbackCount();
      remove(receipt);
    }
  }

  private void remove(Receipt receipt) {
    if (receipt.older != null) {
      receipt.older.newer = receipt.newer;
    }
    if (receipt.newer != null) {
      receipt.newer.older = receipt.older;
    } else {
      newest = receipt.older;
    }
    receipt.older = null;
    receipt.newer = null;
  }
}
