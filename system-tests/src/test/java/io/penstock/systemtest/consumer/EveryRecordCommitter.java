package io.penstock.systemtest.consumer;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.Transport;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Prints each record's offset and then commits it, until it is killed. */
final class EveryRecordCommitter {
  static final String INSTANCE = "only";

  private static final long WORK_NS = 100_000;

  private EveryRecordCommitter() {}

  /** Takes the servers, the transport and the topic. */
  public static void main(String[] arguments) {
    var settings = Members.settings(arguments[0], Transport.valueOf(arguments[1]), arguments[2]);
    settings.put("group.instance.id", INSTANCE);
    try (var consumer = new PenstockConsumer<String, String>(settings)) {
      consumer.subscribe(List.of(arguments[2]));
      while (true) {
        long offset = Members.next(consumer).offset();
        LockSupport.parkNanos(WORK_NS);
        System.out.print(offset + "\n");
        consumer.commitAsync();
      }
    }
  }
}
