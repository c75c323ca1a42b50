package io.penstock.console.groups;

import io.penstock.console.page.Account;
import io.penstock.console.page.Timeline;
import io.penstock.operations.cluster.OffsetGains;
import io.penstock.operations.group.GroupProgress;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A group's lag, and the two rates whose difference makes it grow. One timeline's thread only. */
final class LagSampler implements Timeline.Source {
  static final String LAG = "Lag";
  static final String WRITTEN = "Written";
  static final String COMMITTED = "Committed";

  private record Reading(
      long timeNs, Map<TopicPartition, Long> ends, Map<TopicPartition, Long> offsets) {}

  private final Admin admin;
  private final GroupListing group;
  private @Nullable Reading last;

  LagSampler(Admin admin, String id, GroupType type) {
    this.admin = admin;
    group = new GroupListing(id, Optional.of(type), "", Optional.empty());
  }

  @Override
  public Map<String, Number> sample() throws InterruptedException {
    var progress = GroupProgress.fetch(admin, List.of(group), Account.DETAIL_WAIT);
    Long lag = progress.lag(group.groupId());
    Reading before = last;
    last = null;
    if (lag == null) {
      return Map.of();
    }
    var offsets = progress.committed().getOrDefault(group.groupId(), Map.of());
    var now = new Reading(System.nanoTime(), progress.ends(), offsets);
    last = now;
    if (before == null) {
      return Map.of(LAG, lag);
    }
    double seconds = (now.timeNs() - before.timeNs()) / 1e9;
    return Map.of(
        LAG, lag,
        WRITTEN, advance(before.ends(), now.ends()) / seconds,
        COMMITTED, advance(before.offsets(), now.offsets()) / seconds);
  }

  /** A partition that is new to the group, or where it went back, counts for nothing. */
  private static long advance(Map<TopicPartition, Long> before, Map<TopicPartition, Long> now) {
    return Objects.requireNonNullElse(OffsetGains.total(now.keySet(), before, now), 0L);
  }
}
