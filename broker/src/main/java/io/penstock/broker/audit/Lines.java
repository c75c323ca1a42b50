package io.penstock.broker.audit;

import java.util.function.Consumer;
import org.apache.kafka.common.protocol.Errors;

/** Takes what one request has changed, a sentence for each item. */
record Lines(Consumer<String> sink) {
  /** Whether an item with this error deserves a line. The controller may finish what timed out. */
  static boolean counts(short errorCode) {
    return errorCode == Errors.NONE.code() || errorCode == Errors.REQUEST_TIMED_OUT.code();
  }

  /** Pass a client's text through {@link ClientText}. */
  void add(short errorCode, String change) {
    if (counts(errorCode)) {
      sink.accept(errorCode == Errors.NONE.code() ? change : change + " (unconfirmed)");
    }
  }
}
