package io.penstock.systemtest.cluster;

import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.REJECT;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.AcknowledgeType;

/** What a work queue's producer and workers saw, and what was done to them. */
final class ShareHistory {
  static final long NEVER = Long.MAX_VALUE;

  record Job(int partition, long offset) {}

  /** One job in one worker's hands. */
  static final class Delivery {
    final String worker;
    final Job job;
    final int count;

    /** When the last poll began that gave this worker nothing. */
    final long idleNs;

    final long receivedNs;

    /** The epoch in which the job was stored, and when its producer sent it. */
    int leaderEpoch;

    long sentNs;
    AcknowledgeType answer;

    /** Noted before the answer leaves, so even a worker that is killed hides none. */
    long answeredNs = NEVER;

    long confirmedNs = NEVER;

    Delivery(String worker, Job job, int count, long idleNs, long receivedNs) {
      this.worker = worker;
      this.job = job;
      this.count = count;
      this.idleNs = idleNs;
      this.receivedNs = receivedNs;
    }

    boolean finishes() {
      return answer == ACCEPT || answer == REJECT;
    }

    @Override
    public String toString() {
      return "%s got it for time %d at %s ms (idle at %s), said %s at %s, confirmed at %s"
          .formatted(
              worker, count, ms(receivedNs), ms(idleNs), answer, ms(answeredNs), ms(confirmedNs));
    }

    private static String ms(long ns) {
      return ns == NEVER ? "no time" : String.valueOf(ns / 1_000_000);
    }
  }

  /** Something that befell one worker. */
  record Mishap(String worker, Period period) {}

  /** The jobs whose producer was told that they are stored, with when it sent them. */
  final Map<Job, Long> stored = new ConcurrentHashMap<>();

  final List<Delivery> deliveries = new ArrayList<>();
  final List<Period> brokerFaults = new ArrayList<>();
  final List<Mishap> freezes = new ArrayList<>();

  /** Kills, and commits that failed for want of a connection. Either ends the worker's locks. */
  final List<Mishap> disconnections = new ArrayList<>();
}
