package io.penstock.broker.onesided;

import static io.penstock.protocol.status.StatusLayout.MAX_TABLES;
import static io.penstock.protocol.status.StatusLayout.TABLE_ENTRIES;

import io.penstock.broker.onesided.StatusTable.Entry;
import io.penstock.broker.onesided.StatusTable.Exposed;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.PartitionListener;
import io.penstock.broker.partition.PartitionStatus;
import io.penstock.protocol.status.StatusLayout;
import io.penstock.rdma.Region;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Publishes to each tenant the status of the partitions that its sessions read, whatever their
 * topics, and of no others. The session agent hands out entries, and the logs' writers fill them.
 */
final class StatusTables implements PartitionListener {
  private final Map<Tenant, OfTenant> tenants = new HashMap<>();

  /** A partition has one entry for each tenant that reads it. */
  private final Map<Partition, List<Entry>> published = new ConcurrentHashMap<>();

  @Override
  public void onStatus(Partition partition, PartitionStatus status) {
    List<Entry> entries = published.get(partition);
    if (entries != null) {
      for (Entry entry : entries) {
        entry.publish(partition, status);
      }
    }
  }

  @Override
  public void onFollowerStatus(Partition partition, PartitionStatus status) {
    onStatus(partition, status);
  }

  /** The tables of a session's tenant, which then last at least as long as the session. */
  OfTenant join(Session session) {
    OfTenant tables = tenants.computeIfAbsent(session.tenant(), OfTenant::new);
    if (!tables.readers.containsKey(session)) {
      tables.readers.put(session, 0); // A refused lease is closed at once, and takes this back.
      tables.readers.put(session, session.hold(new Reader(tables, session)));
    }
    return tables;
  }

  private record Reader(OfTenant tables, Session session) implements Lease {
    @Override
    public long pinnedBytes() {
      return 0;
    }

    @Override
    public void close() {
      tables.readers.remove(session);
      tables.closeIfUnused();
    }
  }

  /** An entry's number among all of its tenant's, and how many feeds share it. */
  private record Use(int slot, int feeds) {}

  /** One tenant's tables and their summary. */
  final class OfTenant {
    private final Exposed summary;
    private final List<StatusTable> tables = new ArrayList<>();
    private final BitSet taken = new BitSet();
    private final Map<Partition, Use> uses = new HashMap<>();

    /** The lease of each session that has joined. */
    private final Map<Session, Integer> readers = new HashMap<>();

    private OfTenant(Tenant tenant) {
      summary = Exposed.allocate(tenant, StatusLayout.SUMMARY_BYTES);
    }

    Region summary() {
      return summary.region();
    }

    int leaseOf(Session session) {
      return Objects.requireNonNull(readers.get(session));
    }

    /** An entry that holds the partition's status until a matching {@link #unfollow}. */
    Entry follow(Partition partition) {
      Use use = uses.get(partition);
      if (use != null) {
        uses.put(partition, new Use(use.slot(), use.feeds() + 1));
        return entry(use.slot());
      }
      // The lowest, so that partitions which are opened together lie together.
      int slot = taken.nextClearBit(0);
      if (slot == MAX_TABLES * TABLE_ENTRIES) {
        throw TransportRefusal.exhausted(
            "a principal may read at most " + slot + " partitions of a broker");
      } else if (slot == tables.size() * TABLE_ENTRIES) {
        tables.add(new StatusTable(tables.size(), summary));
      }
      taken.set(slot);
      uses.put(partition, new Use(slot, 1));
      Entry entry = entry(slot);
      // Listed before the status is read, or a change between the two would be missed.
      published.computeIfAbsent(partition, _ -> new CopyOnWriteArrayList<>()).add(entry);
      entry.follow(partition);
      return entry;
    }

    void unfollow(Partition partition) {
      Use use = Objects.requireNonNull(uses.remove(partition));
      if (use.feeds() > 1) {
        uses.put(partition, new Use(use.slot(), use.feeds() - 1));
        return;
      }
      Entry entry = entry(use.slot());
      entry.stopFollowing();
      published.computeIfPresent(
          partition, (_, entries) -> entries.remove(entry) && entries.isEmpty() ? null : entries);
      taken.clear(use.slot());
      closeIfUnused();
    }

    private Entry entry(int slot) {
      return tables.get(slot / TABLE_ENTRIES).entry(slot % TABLE_ENTRIES);
    }

    private void closeIfUnused() {
      if (readers.isEmpty() && uses.isEmpty()) {
        tenants.remove(summary.tenant());
        tables.forEach(StatusTable::close);
        summary.close();
      }
    }
  }
}
