package io.penstock.console.groups;

import io.penstock.console.page.Confirmation;
import io.penstock.console.page.Figures;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Plot;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Section;
import io.penstock.console.page.Timeline;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.group.GroupMembers;
import io.penstock.operations.group.WorkerGroupDetails;
import io.penstock.operations.text.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/**
 * Why is this group behind?
 *
 * @param since when the plots begin
 */
public record GroupPage(
    String id,
    GroupMembers group,
    GroupStanding lag,
    Listing<GroupStanding.Row> partitions,
    Listing<GroupMembers.Member> members,
    Map<String, Long> lagOfMembers,
    Plot lagPlot,
    Plot ratePlot,
    Instant since) {
  private static final int NAMED = 6;

  /** A group of Connect's workers, or of any others that are no consumers. */
  public record OfWorkers(WorkerGroupDetails group, Listing<WorkerGroupDetails.Worker> workers) {}

  static void addTo(Routes routes) {
    routes.get("/groups/show", GroupPage::show);
    routes.get("/groups/delete", GroupPage::askToDelete);
    routes.post("/groups/delete", GroupPage::delete);
  }

  public static Url url(String id) {
    return url("show", id);
  }

  /** An id may be any text, which only a query carries unchanged. */
  public static Url url(String view, String id) {
    return Url.of("groups", view).with("id", id);
  }

  /** An id as it is shown. One of spaces alone would leave nothing to see or to click. */
  public static String label(String id) {
    return id.isBlank() ? '"' + Text.escape(id) + '"' : Text.escape(id);
  }

  public static String tone(String state) {
    return switch (GroupState.parse(state)) {
      case STABLE -> "good";
      case EMPTY, DEAD, UNKNOWN -> "";
      default -> "warn";
    };
  }

  /** The first few, and how many more there are. */
  public static String some(List<String> names, int most) {
    String first = names.stream().limit(most).map(Text::escape).collect(Collectors.joining(", "));
    return names.size() <= most
        ? first
        : first + " and " + Figures.number(names.size() - most) + " more";
  }

  public static String partitionsOf(GroupMembers.Member member) {
    return some(
        member.partitions().stream()
            .sorted(ClusterQueries.PARTITION_ORDER)
            .map(TopicPartition::toString)
            .toList(),
        NAMED);
  }

  public boolean isShared() {
    return group.type() == GroupType.SHARE;
  }

  public boolean isSettling() {
    return tone(group.state().toString()).equals("warn");
  }

  /** Fails for a group that does not exist. */
  static GroupMembers members(WebRequest request) throws Exception {
    String id = request.query().text("id");
    return GroupMembers.find(request.admin(), id)
        .filter(group -> group.state() != GroupState.DEAD)
        .orElseThrow(() -> new GroupIdNotFoundException("there is no group " + label(id)));
  }

  private static WebReply show(WebRequest request) throws Exception {
    String id = request.query().text("id");
    GroupMembers group = members(request);
    if (group.protocol().isPresent()) {
      return showWorkers(request, id);
    }
    Timeline timeline =
        request
            .account()
            .timeline(
                group.type() + " group " + id, new LagSampler(request.admin(), id, group.type()));
    GroupStanding lag = GroupStanding.fetch(request.account(), id, group);
    boolean shared = group.type() == GroupType.SHARE;
    var partitions =
        Listing.of(request, "partition", lag.rows())
            .text(
                "Partition",
                row -> "%s %010d".formatted(row.partition().topic(), row.partition().partition()))
            .number("Lag", GroupStanding.Row::lag)
            .number(shared ? "Start offset" : "Committed offset", GroupStanding.Row::offset)
            .number(
                shared ? "In flight" : "End offset",
                shared ? GroupStanding.Row::inFlight : GroupStanding.Row::end)
            .text("Read by", GroupStanding.Row::readers);
    Map<String, Long> lagOfMembers = lag.of(group.members());
    var members =
        Listing.of(
                request,
                "member",
                group.members().stream()
                    .sorted(
                        Comparator.comparing(GroupMembers.Member::clientId)
                            .thenComparing(GroupMembers.Member::memberId))
                    .toList())
            .named("members")
            .text("Client", GroupMembers.Member::clientId)
            .text("Host", GroupMembers.Member::host)
            .number("Lag", member -> lagOfMembers.get(member.memberId()))
            .plain("Partitions")
            .plain("Transport");
    var page =
        new GroupPage(
            id,
            group,
            lag,
            partitions,
            members,
            lagOfMembers,
            timeline.plot("lag", "Lag", Plot.Unit.RECORDS, List.of(LagSampler.LAG)),
            timeline.plot(
                "rates",
                "Pace",
                Plot.Unit.RECORDS_PER_SECOND,
                List.of(LagSampler.WRITTEN, LagSampler.COMMITTED)),
            timeline.since());
    return WebReply.page(label(id), "groups/group.jte", page);
  }

  private static WebReply showWorkers(WebRequest request, String id) throws Exception {
    var group = WorkerGroupDetails.fetch(request.admin(), request.account().settings(), id);
    var workers =
        Listing.of(request, "worker", group.workers())
            .text("Client", WorkerGroupDetails.Worker::clientId)
            .text("Address", WorkerGroupDetails.Worker::url)
            .text("Role", WorkerGroupDetails.Worker::role)
            .plain("Connectors")
            .plain("Tasks");
    return WebReply.page(label(id), "groups/workers.jte", new OfWorkers(group, workers));
  }

  private static WebReply askToDelete(WebRequest request) throws Exception {
    String id = request.query().text("id");
    GroupMembers group = members(request);
    if (group.count() > 0) {
      throw new CommandException(
          "the group %s has %s; stop them before you delete it"
              .formatted(label(id), Figures.count(group.count(), "member")));
    }
    List<String> losses = new ArrayList<>(List.of("The group " + label(id)));
    if (group.protocol().isEmpty()) {
      GroupStanding.fetch(request.account(), id, group).rows().stream()
          .collect(Collectors.groupingBy(row -> row.partition().topic(), Collectors.counting()))
          .entrySet()
          .stream()
          .sorted(Map.Entry.comparingByKey())
          .map(
              topic ->
                  "Its offsets in %s of %s"
                      .formatted(Figures.count(topic.getValue(), "partition"), topic.getKey()))
          .forEach(losses::add);
    }
    return WebReply.confirm(
        new Confirmation(
            "Delete the group " + label(id) + "?",
            losses,
            "Delete group",
            url("delete", id),
            Map.of(),
            null,
            url(id)));
  }

  private static WebReply delete(WebRequest request) throws Exception {
    String id = request.query().text("id");
    GroupMembers.delete(request.admin(), List.of(id));
    return WebReply.done("Deleted the group " + label(id) + ".", Section.GROUPS.url());
  }
}
