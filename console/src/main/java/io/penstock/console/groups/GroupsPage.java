package io.penstock.console.groups;

import io.penstock.console.page.Account;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Trouble;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.group.GroupProgress;
import io.penstock.operations.group.GroupSummary;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;

/**
 * Every group that the user may describe, the furthest behind first.
 *
 * @param gaps why some groups may be missing
 */
public record GroupsPage(
    Listing<GroupSummary> groups,
    List<GroupSummary> all,
    GroupProgress progress,
    List<Trouble> gaps) {
  private static final int TOPICS_NAMED = 3;

  public static void addTo(Routes routes) {
    routes.get("/groups", GroupsPage::show);
    GroupPage.addTo(routes);
    ResetPage.addTo(routes);
  }

  private static WebReply show(WebRequest request) throws Exception {
    var options = new ListGroupsOptions().timeoutMs((int) Account.DETAIL_WAIT.toMillis() * 2);
    var answer = request.admin().listGroups(options);
    Collection<GroupListing> listed = answer.valid().get();
    Collection<Throwable> failures = answer.errors().get();
    if (listed.isEmpty() && !failures.isEmpty()) {
      throw new ExecutionException(failures.iterator().next());
    }
    var progress = GroupProgress.fetch(request.admin(), listed, Account.DETAIL_WAIT);
    List<GroupSummary> all =
        GroupSummary.of(listed, progress).stream()
            .sorted(
                Comparator.comparingLong(group -> -Objects.requireNonNullElse(group.lag(), -1L)))
            .toList();
    var groups =
        Listing.of(request, "group", all)
            .searchIn(group -> group.group() + " " + String.join(" ", topics(progress, group)))
            .text("Group", GroupSummary::group)
            .number("Lag", GroupSummary::lag)
            .text("State", GroupSummary::state)
            .text("Kind", GroupSummary::type)
            .plain("Topics");
    List<Trouble> gaps = failures.stream().map(Trouble::of).distinct().toList();
    return WebReply.page(
        "Groups", "groups/groups.jte", new GroupsPage(groups, all, progress, gaps));
  }

  public long behind() {
    return all.stream().filter(GroupsPage::isBehind).count();
  }

  /** Those that nothing will bring up to date. */
  public long stoppedBehind() {
    return all.stream()
        .filter(group -> isBehind(group) && group.state().equals(GroupState.EMPTY.toString()))
        .count();
  }

  /** Those with offsets in a partition whose end is not known. */
  public long unmeasured() {
    return all.stream()
        .filter(group -> group.lag() == null && !topics(progress, group).isEmpty())
        .count();
  }

  public String topicsOf(GroupSummary group) {
    return GroupPage.some(topics(progress, group), TOPICS_NAMED);
  }

  private static boolean isBehind(GroupSummary group) {
    return Objects.requireNonNullElse(group.lag(), 0L) > 0;
  }

  private static List<String> topics(GroupProgress progress, GroupSummary group) {
    return progress.committed().getOrDefault(group.group(), Map.of()).keySet().stream()
        .map(TopicPartition::topic)
        .distinct()
        .sorted()
        .toList();
  }
}
