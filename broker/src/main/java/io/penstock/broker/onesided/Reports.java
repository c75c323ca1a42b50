package io.penstock.broker.onesided;

import io.penstock.broker.network.OpenConnection;
import io.penstock.link.onesided.Inspection;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.ClientPath;
import io.penstock.protocol.control.ControlReply.Count;
import io.penstock.protocol.control.ControlReply.Facts;
import io.penstock.protocol.control.ControlReply.Report;
import io.penstock.protocol.control.ControlReply.Surveyed;
import io.penstock.rdma.KernelCounts;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.RdmaCore;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.UnknownServerException;
import org.jspecify.annotations.Nullable;

/** Tells an operator what the broker holds, and what the kernel says that it holds. */
final class Reports {
  private Reports() {}

  /** Runs on the session agent, so that no session begins or ends between the two counts. */
  static Report of(Sessions sessions, List<OpenConnection> connections, boolean audit) {
    List<Count> counts = counts(audit ? askKernel() : Map.of());
    Stream<ControlReply.Client> onTcp =
        connections.stream()
            .filter(open -> sessions.find(open.connection()) == null)
            .map(Reports::describe);
    return new Report(
        Stream.concat(sessions.all().stream().map(Session::describe), onTcp).toList(), counts);
  }

  /** Runs on the session agent. */
  static Surveyed survey(Sessions sessions, List<OpenConnection> connections, PinnedBudget budget) {
    return new Surveyed(
        connections.stream().map(open -> path(open, sessions.find(open.connection()))).toList(),
        counts(Map.of()),
        facts(budget, null));
  }

  /** Runs on the session agent, which owns the budget. */
  static Facts facts(PinnedBudget budget, @Nullable Session session) {
    LockedMemory limit = LockedMemory.current();
    return new Facts(
        System.getProperty("os.version"),
        RdmaCore.loadedRelease().orElse(-1),
        limit.binds() ? limit.limitBytes() : -1,
        budget.budgetBytes(),
        budget.leasedBytes(),
        budget.howToRaise(),
        session == null
            ? List.of()
            : session.endpoint().path().map(Inspection::describe).stream().toList());
  }

  private static List<Count> counts(Map<Ledger.Item, Long> kernel) {
    return Ledger.process().snapshot().entrySet().stream()
        .map(
            count ->
                new Count(
                    count.getKey().name().toLowerCase(Locale.ROOT),
                    count.getValue(),
                    kernel.getOrDefault(count.getKey(), -1L)))
        .toList();
  }

  private static ClientPath path(OpenConnection open, @Nullable Session session) {
    return new ClientPath(
        session == null ? describe(open) : session.describe(),
        open.software(),
        session != null || open.carriesRecords(),
        session != null && session.leases().stream().anyMatch(Lease::isMetered),
        open.passedOver());
  }

  private static ControlReply.Client describe(OpenConnection open) {
    InetSocketAddress remote = open.connection().remoteAddress();
    return new ControlReply.Client(
        "tcp",
        open.connection().principal().toString(),
        open.clientId(),
        remote.getHostString() + ":" + remote.getPort(),
        -1,
        0,
        open.ageMs());
  }

  private static Map<Ledger.Item, Long> askKernel() {
    try {
      KernelCounts counts = KernelCounts.ofProcess(ProcessHandle.current().pid());
      return Map.of(
          Ledger.Item.QUEUE_PAIRS, counts.queuePairs(),
          Ledger.Item.COMPLETION_QUEUES, counts.completionQueues(),
          Ledger.Item.REGIONS, counts.regions(),
          Ledger.Item.DOMAINS, counts.domains());
    } catch (IOException e) {
      throw new UnknownServerException(
          "The broker could not ask the kernel; install iproute2 there: " + e.getMessage(), e);
    }
  }
}
