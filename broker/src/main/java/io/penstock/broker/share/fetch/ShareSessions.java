package io.penstock.broker.share.fetch;

import io.penstock.broker.api.PartitionAccess;
import io.penstock.broker.network.Connection;
import io.penstock.broker.share.Seats;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.protocol.Errors;

/**
 * The broker's share sessions, one for each member. A session belongs to the connection that opened
 * it, and ends with it. Methods run on that connection's event loop.
 */
final class ShareSessions {
  record Member(String groupId, String memberId) {}

  private record Entry(Member member, ShareSession session) {}

  private final PartitionAccess access;
  private final Seats seats;
  private final int maxSessions;
  private final Map<Member, ShareSession> byMember = new HashMap<>();
  private final Map<Long, Set<Entry>> byConnection = new HashMap<>();

  ShareSessions(PartitionAccess access, Seats seats, int maxSessions) {
    this.access = access;
    this.seats = seats;
    this.maxSessions = maxSessions;
  }

  /** Opens a session in place of the member's last, whose connection may be dead unnoticed. */
  synchronized ShareSession open(Member member, Connection connection) {
    ShareSession former = byMember.get(member);
    if (former != null) {
      remove(member, former);
      former.connection().eventLoop().execute(former::close);
    } else if (byMember.size() >= maxSessions) {
      throw Errors.SHARE_SESSION_LIMIT_REACHED.exception();
    }
    var session = new ShareSession(member.groupId(), connection, access, seats);
    byMember.put(member, session);
    boolean isFirst = !byConnection.containsKey(connection.id());
    byConnection
        .computeIfAbsent(connection.id(), _ -> new HashSet<>())
        .add(new Entry(member, session));
    if (isFirst) {
      connection.onClose(() -> closeAll(connection));
    }
    return session;
  }

  synchronized ShareSession get(Member member, Connection connection) {
    ShareSession session = byMember.get(member);
    if (session == null || session.connection().id() != connection.id()) {
      throw Errors.SHARE_SESSION_NOT_FOUND.exception();
    }
    return session;
  }

  void close(Member member, ShareSession session) {
    remove(member, session);
    session.close();
  }

  private synchronized void remove(Member member, ShareSession session) {
    byMember.remove(member, session);
    Set<Entry> siblings = byConnection.get(session.connection().id());
    if (siblings != null) {
      siblings.remove(new Entry(member, session));
    }
  }

  private void closeAll(Connection connection) {
    List<Entry> entries;
    synchronized (this) {
      Set<Entry> own = byConnection.remove(connection.id());
      entries = own == null ? List.of() : List.copyOf(own);
    }
    entries.forEach(entry -> close(entry.member(), entry.session()));
  }
}
