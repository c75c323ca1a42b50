package io.penstock.cli.top;

import io.penstock.cli.console.Table;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.cluster.OffsetGains;
import io.penstock.operations.cluster.Sample;
import io.penstock.operations.text.Text;
import io.penstock.protocol.control.ControlReply;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;

/**
 * What {@code top} shows of the time between two samples, the busiest first. A figure that is not
 * known is null.
 *
 * @param problems why a broker's sessions are not known
 */
record Overview(
    String time,
    List<Broker> brokers,
    List<Topic> topics,
    List<Group> groups,
    List<Client> clients,
    List<String> problems) {

  record Broker(
      int broker,
      String address,
      long leads,
      @Nullable Long shm,
      @Nullable Long rdma,
      @Nullable Long tcp,
      @Nullable Long pinnedBytes,
      @Nullable Long quarantined) {}

  record Topic(
      String topic,
      int partitions,
      long offline,
      long underReplicated,
      @Nullable Long recordsPerSec) {}

  /** The name is last, where a long one pushes no figure off the screen. */
  record Group(@Nullable Long lag, @Nullable Long recordsPerSec, String group) {}

  /** The sessions that one client id has on one transport. */
  record Client(
      String transport, int sessions, long pinnedBytes, String principal, String clientId) {}

  private static final Comparator<@Nullable Long> MOST_FIRST =
      Comparator.nullsLast(Comparator.<Long>reverseOrder());

  static Overview between(Sample before, Sample now) {
    long elapsedNs = now.timeNs() - before.timeNs();
    return new Overview(
        Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(),
        now.brokers().stream().map(broker -> broker(broker, now.topics())).toList(),
        now.topics().stream()
            .map(
                topic ->
                    topic(
                        topic,
                        OffsetGains.perSecond(
                            ClusterQueries.partitions(topic),
                            before.ends(),
                            now.ends(),
                            elapsedNs)))
            .sorted(Comparator.comparing(Topic::recordsPerSec, MOST_FIRST))
            .toList(),
        now.committed().entrySet().stream()
            .map(
                group -> {
                  var offsets = group.getValue();
                  var earlier = before.committed().getOrDefault(group.getKey(), Map.of());
                  return new Group(
                      OffsetGains.total(offsets.keySet(), offsets, now.ends()),
                      OffsetGains.perSecond(offsets.keySet(), earlier, offsets, elapsedNs),
                      group.getKey());
                })
            .sorted(Comparator.comparing(Group::lag, MOST_FIRST).thenComparing(Group::group))
            .toList(),
        clients(now.brokers()),
        now.brokers().stream()
            .filter(broker -> broker.problem() != null)
            .map(broker -> "Broker " + broker.node().id() + ": " + broker.problem())
            .toList());
  }

  /** Text of at most {@code maxLines} lines. The longest tables give up rows first. */
  String render(int maxLines) {
    long total =
        topics.stream().mapToLong(t -> Objects.requireNonNullElse(t.recordsPerSec(), 0L)).sum();
    List<String> lines = new ArrayList<>();
    lines.add(
        String.join(
            "   ",
            time,
            Text.count(brokers.size(), "broker"),
            Text.count(topics.size(), "topic"),
            Text.count(groups.size(), "group"),
            Text.count(total, "record") + "/s"));
    problems.forEach(problem -> lines.add(Text.escape(problem)));

    List<List<String>> tables =
        Stream.of(
                Table.render(Broker.class, brokers),
                Table.render(Topic.class, topics),
                Table.render(Group.class, groups),
                Table.render(Client.class, clients))
            .map(table -> table.lines().toList())
            .filter(table -> table.size() > 1)
            .toList();
    int tallest = tallestThatFits(tables, maxLines - lines.size() - tables.size());
    for (List<String> table : tables) {
      lines.add("");
      if (table.size() <= tallest) {
        lines.addAll(table);
      } else {
        lines.addAll(table.subList(0, tallest - 1));
        lines.add("... and " + (table.size() - tallest + 1) + " more");
      }
    }
    return lines.stream().limit(Math.max(1, maxLines)).collect(Collectors.joining("\n", "", "\n"));
  }

  private static int tallestThatFits(List<List<String>> tables, int room) {
    if (tables.stream().mapToInt(List::size).sum() <= room) {
      return Integer.MAX_VALUE;
    }
    // A heading, a row, and the count of the others.
    int height = 3;
    while (linesAt(tables, height + 1) <= room) {
      height++;
    }
    return height;
  }

  private static int linesAt(List<List<String>> tables, int height) {
    return tables.stream().mapToInt(table -> Math.min(table.size(), height)).sum();
  }

  private static Broker broker(Sample.Broker broker, List<TopicDescription> topics) {
    Node node = broker.node();
    String address = node.host() + ":" + node.port();
    long leads =
        topics.stream()
            .flatMap(topic -> topic.partitions().stream())
            .filter(partition -> partition.leader() != null && partition.leader().id() == node.id())
            .count();
    ControlReply.Report report = broker.report();
    return report == null
        ? new Broker(node.id(), address, leads, null, null, null, null, null)
        : new Broker(
            node.id(),
            address,
            leads,
            sessions(report, "shm"),
            sessions(report, "rdma"),
            sessions(report, "tcp"),
            count(report, "pinned_bytes"),
            count(report, "quarantined"));
  }

  private static long sessions(ControlReply.Report report, String transport) {
    return report.clients().stream().filter(client -> client.transport().equals(transport)).count();
  }

  private static long count(ControlReply.Report report, String kind) {
    return report.counts().stream()
        .filter(count -> count.kind().equals(kind))
        .mapToLong(ControlReply.Count::ledger)
        .sum();
  }

  private static Topic topic(TopicDescription topic, @Nullable Long rate) {
    var partitions = topic.partitions();
    return new Topic(
        topic.name(),
        partitions.size(),
        partitions.size() - ClusterQueries.ledPartitions(topic).size(),
        partitions.stream().filter(p -> p.isr().size() < p.replicas().size()).count(),
        rate);
  }

  private static List<Client> clients(List<Sample.Broker> brokers) {
    Map<List<String>, Client> clients = new HashMap<>();
    for (Sample.Broker broker : brokers) {
      ControlReply.Report report = broker.report();
      for (var session : report == null ? List.<ControlReply.Client>of() : report.clients()) {
        clients.merge(
            List.of(session.transport(), session.principal(), session.clientId()),
            new Client(
                session.transport(),
                1,
                session.pinnedBytes(),
                session.principal(),
                session.clientId()),
            (a, b) ->
                new Client(
                    a.transport(),
                    a.sessions() + 1,
                    a.pinnedBytes() + b.pinnedBytes(),
                    a.principal(),
                    a.clientId()));
      }
    }
    return clients.values().stream()
        .sorted(
            Comparator.comparingLong(Client::pinnedBytes)
                .thenComparingInt(Client::sessions)
                .reversed()
                .thenComparing(Client::clientId))
        .toList();
  }
}
