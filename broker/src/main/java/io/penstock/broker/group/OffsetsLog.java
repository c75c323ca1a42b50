package io.penstock.broker.group;

import io.penstock.broker.group.GroupRecordFormat.Encoded;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One partition of the offsets topic, during one term of this broker's leadership. */
interface OffsetsLog {
  /** How far a reader has come. */
  enum Progress {
    /** Nothing can be read yet: the partition is opening, or its tail is not yet replicated. */
    WAITING,
    MORE,
    DONE
  }

  /** Reads the whole log, a bounded part at a time. */
  interface Reader {
    Progress read(Consumer<Encoded> records);
  }

  Reader newReader();

  /** Appends one batch. Completes on any thread, once every in-sync replica has it. */
  CompletableFuture<?> append(List<Encoded> records, long timestampMs);
}
