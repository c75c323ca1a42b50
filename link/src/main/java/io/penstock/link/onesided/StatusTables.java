package io.penstock.link.onesided;

import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.GrantTable;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The status tables that a link's feeds watch. One read serves every feed in a table. */
final class StatusTables {
  private final Session session;
  private final Requests requests;
  private final List<Table> tables = new ArrayList<>();

  StatusTables(Session session, Requests requests) {
    this.session = session;
    this.requests = requests;
  }

  /** The table of a feed that has just opened. Each call needs one {@link Table#leave}. */
  Table join(FeedOpened opened) {
    Table table = tables.stream().filter(t -> t.id == opened.table()).findAny().orElse(null);
    if (table == null) {
      table = new Table(opened.table(), opened.lease());
      tables.add(table);
      requests.ask(
          new GrantTable(opened.lease()),
          Granted.class,
          table::attach,
          failure -> {
            throw session.fail(failure);
          });
    }
    table.add(opened.entryPosition());
    return table;
  }

  /** Reads again the tables in which some feed has run out of news. */
  void refreshStale() {
    for (int i = 0; i < tables.size(); i++) {
      Table table = tables.get(i);
      if (table.stale) {
        table.refresh();
      }
    }
  }

  /** One table: live on shm, and on rdma a copy as of the last refresh. */
  final class Table {
    private final long id;
    private @Nullable RemoteRegion region;
    private @Nullable ReadBuffer buffer;
    private int origin;
    private int feeds;

    /** The part that is read: from the first entry that a feed has used to the last. */
    private int start = Integer.MAX_VALUE;

    private int end;
    private boolean stale;

    /** The lease of the feed that the table is asked for under. */
    private final int sponsor;

    private boolean sponsorLeft;

    private Table(long id, int sponsor) {
      this.id = id;
      this.sponsor = sponsor;
    }

    void markStale() {
      stale = true;
    }

    void refresh() {
      if (region != null && buffer != null) {
        origin = region.read(start, end - start, buffer, start) - start;
        stale = false;
      }
    }

    /** Brings {@code entry} up to date with the table, if the table has arrived. */
    void read(int position, StatusEntry entry) {
      if (buffer != null) {
        entry.readFrom(buffer.view(), origin + position);
      }
    }

    /** Takes a feed out, and ends its lease. */
    void leave(int lease) {
      if (--feeds == 0) {
        tables.remove(this);
        if (region != null && buffer != null) {
          region.close();
          buffer.close();
        }
      }
      // A release can overtake the request for the table, which the broker would then refuse.
      if (lease == sponsor && region == null) {
        sponsorLeft = true;
      } else {
        session.control().release(lease);
      }
    }

    private void add(int entryPosition) {
      feeds++;
      start = Math.min(start, entryPosition);
      end = Math.max(end, entryPosition + StatusEntry.BYTES);
      stale = true;
    }

    private void attach(Granted granted) {
      RemoteRegion attached = session.attach(granted, StatusEntry.VERSION);
      if (sponsorLeft) {
        session.control().release(sponsor);
      }
      if (feeds == 0) {
        attached.close();
        return;
      }
      region = attached;
      buffer = session.endpoint().allocateReadBuffer(granted.lengthBytes());
      refresh();
    }
  }
}
