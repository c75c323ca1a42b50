package io.penstock.client;

/** Receives records in offset order, on the thread that polls. */
@FunctionalInterface
public interface RecordHandler {
  /** If this throws, the poll ends with that exception and the next poll repeats the record. */
  void onRecord(RecordView record);
}
