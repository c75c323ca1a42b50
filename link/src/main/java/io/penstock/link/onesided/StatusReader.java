package io.penstock.link.onesided;

import static io.penstock.protocol.status.StatusLayout.GROUP_ENTRIES;
import static io.penstock.protocol.status.StatusLayout.TABLE_GROUPS;
import static io.penstock.protocol.status.StatusLayout.entryPosition;
import static io.penstock.protocol.status.StatusLayout.stampPosition;
import static java.util.Objects.requireNonNull;

import io.penstock.link.Transport;
import io.penstock.protocol.Words;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest;
import io.penstock.protocol.control.ControlRequest.GrantSummary;
import io.penstock.protocol.control.ControlRequest.GrantTable;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.protocol.status.StatusLayout;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the feeds of a link whose status has changed, by following the stamps of {@link
 * StatusLayout}. It starts below a level that would name only one place to look, so a reader of a
 * few partitions reads their entries and nothing else.
 */
final class StatusReader {
  /** A feed, as the tables see it. */
  interface Reader {
    /** Looks at its entry, which may be unchanged or torn. */
    void visit(ByteBuffer memory, int position);
  }

  private final LinkSession session;
  private final Requests requests;
  private final @Nullable Table[] tables = new Table[StatusLayout.MAX_TABLES];

  /** The tables that have arrived and have a feed. */
  private final BitSet inUse = new BitSet();

  private final BitSet changedTables = new BitSet();
  private @Nullable RemoteRegion summary;
  private boolean askedForSummary;
  private @Nullable ReadBuffer landing;

  StatusReader(LinkSession session, Requests requests) {
    this.session = session;
    this.requests = requests;
  }

  /** The entry of a feed that has just opened. It ends the feed's lease when it is closed. */
  Entry join(FeedOpened opened, Reader reader) {
    // An earlier release numbers its tables otherwise. The grant will show its version.
    int number = Math.floorMod(opened.table(), tables.length);
    Table table = tables[number];
    if (table == null) {
      table = new Table(number);
      tables[number] = table;
      ask(new GrantTable(opened.lease()), table::attach);
    }
    return new Entry(table, opened, reader);
  }

  /** Has each feed whose entry may have changed since the last call visit it. */
  void refresh() {
    int first = inUse.nextSetBit(0);
    int end = inUse.length();
    if (first < 0) {
      return;
    } else if (end - first > 1 && !askedForSummary) {
      askedForSummary = true;
      ask(new GrantSummary(), region -> summary = region);
    }
    if (end - first == 1 || summary == null) {
      changedTables.or(inUse);
    } else {
      int origin = read(summary, stampPosition(first), stampPosition(end));
      for (int i = first; i >= 0; i = inUse.nextSetBit(i + 1)) {
        long stamp = Words.getAcquire(view(), origin + stampPosition(i));
        if (table(i).stamp != stamp) {
          table(i).stamp = stamp;
          changedTables.set(i);
        }
      }
    }
    for (int i = changedTables.nextSetBit(0); i >= 0; i = changedTables.nextSetBit(i + 1)) {
      table(i).refresh();
    }
    changedTables.clear();
  }

  private Table table(int number) {
    return requireNonNull(tables[number]);
  }

  private void ask(ControlRequest request, Consumer<RemoteRegion> onAttached) {
    requests.ask(
        request,
        Granted.class,
        granted -> onAttached.accept(session.attach(granted, StatusLayout.VERSION)),
        failure -> {
          throw session.fail(failure);
        });
  }

  /** Shows some bytes in {@link #view} until the next read, and returns the index of position 0. */
  private int read(RemoteRegion region, int start, int end) {
    return region.read(start, end - start, landing(), start) - start;
  }

  private ReadBuffer landing() {
    if (landing == null) {
      landing = session.endpoint().allocateReadBuffer(StatusLayout.TABLE_BYTES);
    }
    return landing;
  }

  private ByteBuffer view() {
    return requireNonNull(landing).view();
  }

  private static int lowest(int mask) {
    return Integer.numberOfTrailingZeros(mask);
  }

  private static int beyondHighest(int mask) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(mask);
  }

  /** One table. The broker keeps it for as long as the session lasts. */
  private final class Table {
    private final int number;
    private final @Nullable Entry[] entries = new Entry[StatusLayout.TABLE_ENTRIES];

    /** For each group, a bit for each entry that has a feed. */
    private final int[] entriesInUse = new int[TABLE_GROUPS];

    private int groupsInUse;

    // The stamps that have been followed. Zero has the next refresh look in any case.
    private long stamp;
    private final long[] groupStamps = new long[TABLE_GROUPS];

    /** What was opened or closed before the table arrived. */
    private final List<Runnable> postponed = new ArrayList<>();

    private @Nullable RemoteRegion region;

    Table(int number) {
      this.number = number;
    }

    void attach(RemoteRegion attached) {
      region = attached;
      postponed.forEach(Runnable::run);
      postponed.clear();
    }

    void whenAttached(Runnable task) {
      if (region == null) {
        postponed.add(task);
      } else {
        task.run();
      }
    }

    void set(int index, @Nullable Entry entry) {
      int group = index / GROUP_ENTRIES;
      entries[index] = entry;
      entriesInUse[group] = withBit(entriesInUse[group], index % GROUP_ENTRIES, entry != null);
      groupsInUse = withBit(groupsInUse, group, entriesInUse[group] != 0);
      inUse.set(number, groupsInUse != 0);
      forgetStamps(group);
    }

    void forgetStamps(int group) {
      stamp = 0;
      groupStamps[group] = 0;
    }

    private static int withBit(int mask, int bit, boolean set) {
      return set ? mask | (1 << bit) : mask & ~(1 << bit);
    }

    void refresh() {
      int changed = Integer.bitCount(groupsInUse) == 1 ? groupsInUse : changedGroups();
      if (changed == 0) {
        return;
      }
      RemoteRegion table = requireNonNull(region);
      // The other groups share the round trip of the first.
      int others = changed & (changed - 1);
      for (int left = others; left != 0; left &= left - 1) {
        int start = start(lowest(left));
        table.postRead(start, end(lowest(left)) - start, landing(), start);
      }
      int origin = read(table, start(lowest(changed)), end(lowest(changed)));
      if (others != 0) {
        session.endpoint().flush();
      }
      for (; changed != 0; changed &= changed - 1) {
        visit(lowest(changed), origin);
      }
    }

    /** Where a group's entries in use begin. */
    private int start(int group) {
      return entryPosition(group * GROUP_ENTRIES + lowest(entriesInUse[group]));
    }

    private int end(int group) {
      return entryPosition(group * GROUP_ENTRIES + beyondHighest(entriesInUse[group]));
    }

    private int changedGroups() {
      int origin = read(requireNonNull(region), 0, stampPosition(beyondHighest(groupsInUse)));
      int changed = 0;
      for (int left = groupsInUse; left != 0; left &= left - 1) {
        int group = lowest(left);
        long groupStamp = Words.getAcquire(view(), origin + stampPosition(group));
        if (groupStamps[group] != groupStamp) {
          groupStamps[group] = groupStamp;
          changed |= 1 << group;
        }
      }
      return changed;
    }

    private void visit(int group, int origin) {
      int first = group * GROUP_ENTRIES;
      for (int mask = entriesInUse[group]; mask != 0; mask &= mask - 1) {
        Entry entry = requireNonNull(entries[first + lowest(mask)]);
        entry.reader.visit(view(), origin + entry.position);
      }
    }
  }

  /** One feed's place in a table. */
  final class Entry {
    private final Table table;
    private final int lease;
    private final int position;
    private final Reader reader;

    private Entry(Table table, FeedOpened opened, Reader reader) {
      this.table = table;
      this.reader = reader;
      lease = opened.lease();
      position = opened.entryPosition();
      table.whenAttached(() -> table.set(StatusLayout.entryIndex(position), this));
    }

    /** Has the next refresh visit this entry, whatever the stamps say. */
    void suspect() {
      table.forgetStamps(StatusLayout.entryIndex(position) / GROUP_ENTRIES);
    }

    /** Brings {@code status} up to date where that costs no round trip. */
    void readIfMapped(StatusEntry status) {
      if (session.transport() == Transport.SHM && table.region != null) {
        int origin = read(table.region, position, position + StatusEntry.BYTES);
        status.readFrom(view(), origin + position);
      }
    }

    /** Waits for the table, or the release could overtake the request that names this lease. */
    void close() {
      table.whenAttached(
          () -> {
            table.set(StatusLayout.entryIndex(position), null);
            session.control().release(lease);
          });
    }
  }
}
