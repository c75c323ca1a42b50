package io.penstock.systemtest.cluster;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** What clients saw of one topic, in the order they saw it. Safe for any thread. */
final class History {
  /** A record's value. Each producer numbers its records in the order it sends them. */
  record Value(int producer, long sequence) {
    private static final int BYTES = 100;

    static Value read(ByteBuffer buffer, int position) {
      return new Value(buffer.getInt(position), buffer.getLong(position + Integer.BYTES));
    }

    byte[] toBytes() {
      return ByteBuffer.allocate(BYTES).putInt(producer).putLong(sequence).array();
    }
  }

  sealed interface Event {
    int partition();
  }

  record Acknowledged(int partition, long offset, Value value) implements Event {}

  /** Every consumer starts at offset zero, and never seeks. */
  record Read(String consumer, int partition, long offset, Value value) implements Event {}

  /** An answer to ListOffsets. The next is asked for only after it. */
  record Latest(int partition, long offset) implements Event {}

  private final List<Event> events = new ArrayList<>();

  synchronized void add(Event event) {
    events.add(event);
  }

  synchronized List<Event> events() {
    return List.copyOf(events);
  }
}
