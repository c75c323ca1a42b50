package io.penstock.broker.metrics;

import io.micrometer.core.instrument.Tags;
import io.penstock.broker.onesided.OneSidedService;
import io.penstock.broker.onesided.Setback;
import io.penstock.protocol.control.ControlReply.Holder;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.Ledger.Item;
import io.penstock.rdma.WorkCounts;
import io.penstock.rdma.WorkCounts.Work;
import java.io.File;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The series of what a broker holds: connections, verbs objects, memory and disk. */
final class ResourceSeries {
  private static final List<Item> VERBS_OBJECTS =
      List.of(
          Item.CONTEXTS,
          Item.DOMAINS,
          Item.COMPLETION_CHANNELS,
          Item.COMPLETION_QUEUES,
          Item.QUEUE_PAIRS,
          Item.REGIONS);

  private ResourceSeries() {}

  static void addTo(Scrape scrape, Sources broker) {
    addConnections(scrape, broker);
    addLedger(scrape, Ledger.process());
    addWork(scrape, WorkCounts.process());
    addHolders(scrape, broker.oneSided().holders());
    addPauses(scrape);

    Runtime jvm = Runtime.getRuntime();
    scrape.gauge(
        "heap_used_bytes", "Heap in use, garbage included", jvm.totalMemory() - jvm.freeMemory());
    scrape.gauge("heap_limit_bytes", "The most that the heap may grow to", jvm.maxMemory());
    scrape.gauge("buffered_bytes", "Requests and unsent replies", broker.server().bufferedBytes());
    File disk = broker.dataFolder().toFile();
    scrape.gauge("disk_free_bytes", "Room left for the data folder", disk.getUsableSpace());
    scrape.gauge(
        "disk_size_bytes", "The size of the data folder's filesystem", disk.getTotalSpace());
  }

  private static void addPauses(Scrape scrape) {
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      // ZGC and Shenandoah also list their concurrent cycles, which stop nothing.
      if (!collector.getName().endsWith("Cycles")) {
        Tags labels = Scrape.label("collector", collector.getName());
        scrape.counter(
            "gc_pauses", "Pauses for garbage collection", labels, collector.getCollectionCount());
        scrape.fractionalCounter(
            "gc_pause_seconds",
            "The time in those pauses",
            labels,
            collector.getCollectionTime() / 1e3);
      }
    }
  }

  private static void addConnections(Scrape scrape, Sources broker) {
    OneSidedService oneSided = broker.oneSided();
    long shm = oneSided.sessionCount(Fabric.SHM);
    long rdma = oneSided.sessionCount(Fabric.RDMA);
    // A session has a connection of its own, and ends a moment after that closes.
    long tcp = Math.max(0, broker.server().connectionCount() - shm - rdma);
    Map.of("shm", shm, "rdma", rdma, "tcp", tcp)
        .forEach(
            (transport, count) ->
                scrape.gauge(
                    "connections",
                    "Open connections",
                    Scrape.label("transport", transport),
                    count));
    for (Setback reason : Setback.values()) {
      scrape.counter(
          "fallbacks",
          "One-sided requests that the broker refused, and sessions that it ended",
          Scrape.label("reason", reason),
          oneSided.count(reason));
    }
  }

  private static void addHolders(Scrape scrape, List<Holder> holders) {
    // The series without a client id is always there, so that a sum is zero and not absent.
    Map<String, Long> bytesByClient = new HashMap<>(Map.of("", 0L));
    holders.forEach(
        holder -> bytesByClient.merge(holder.clientId(), holder.deletedBytes(), Long::sum));
    bytesByClient.forEach(
        (clientId, bytes) ->
            scrape.gauge(
                "deleted_held_bytes",
                "Deleted segments that a reader keeps on disk",
                Scrape.label("client_id", clientId),
                bytes));
  }

  private static void addLedger(Scrape scrape, Ledger ledger) {
    for (Item kind : VERBS_OBJECTS) {
      scrape.gauge(
          "verbs_objects", "Live verbs objects", Scrape.label("kind", kind), ledger.count(kind));
    }
    scrape.gauge(
        "verbs_quarantined_objects",
        "Objects whose destroy call failed, and will be tried again",
        ledger.count(Item.QUARANTINED));
    scrape.gauge(
        "verbs_abandoned_objects",
        "Objects that were alive when their device had to be closed",
        ledger.count(Item.ABANDONED));
    scrape.gauge(
        "pinned_bytes", "Memory that is registered for rdma", ledger.count(Item.PINNED_BYTES));
  }

  private static void addWork(Scrape scrape, WorkCounts counts) {
    for (Work kind : Work.values()) {
      scrape.counter(
          "verbs_work",
          "Work requests by opcode, the calls that posted them, and waits for them",
          Scrape.label("kind", kind),
          counts.count(kind));
    }
    scrape.gauge(
        "verbs_most_reads_in_flight",
        "The most reads that one queue pair has had under way",
        counts.mostReadsInFlight());
  }
}
