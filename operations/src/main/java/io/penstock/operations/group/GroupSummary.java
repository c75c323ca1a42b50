package io.penstock.operations.group;

import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.jspecify.annotations.Nullable;

/** A group in one row. */
public record GroupSummary(String group, String state, String type, @Nullable Long lag) {

  /** Every group, by name. {@code wait} bounds each wait for offsets. */
  public static List<GroupSummary> all(Admin admin, Duration wait)
      throws ExecutionException, InterruptedException {
    var groups = admin.listGroups().all().get();
    return of(groups, GroupProgress.fetch(admin, groups, wait));
  }

  /** These groups, by name. */
  public static List<GroupSummary> of(Collection<GroupListing> groups, GroupProgress progress) {
    return groups.stream()
        .map(
            group ->
                new GroupSummary(
                    group.groupId(),
                    group.groupState().orElse(GroupState.UNKNOWN).toString(),
                    GroupMembers.nameOf(group.type().orElse(GroupType.CLASSIC), group.protocol()),
                    progress.lag(group.groupId())))
        .sorted(Comparator.comparing(GroupSummary::group))
        .toList();
  }
}
