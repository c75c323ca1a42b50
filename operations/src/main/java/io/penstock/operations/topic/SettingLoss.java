package io.penstock.operations.topic;

import static java.util.Objects.requireNonNullElse;

import io.penstock.operations.ClusterQueries;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.jspecify.annotations.Nullable;

/** Records that a change of a topic's settings gives up, and that the present ones would keep. */
public sealed interface SettingLoss {
  record ByAge(long retentionMs) implements SettingLoss {
    /** About how many are that old now, in the partitions that have a leader. */
    public long records(Admin admin, String topic) throws ExecutionException, InterruptedException {
      var led = ClusterQueries.ledPartitions(ClusterQueries.topic(admin, topic));
      long cutMs = Math.max(0, Instant.now().toEpochMilli() - retentionMs);
      var starts = ClusterQueries.offsets(admin, led, OffsetSpec.earliest());
      var cuts = ClusterQueries.offsets(admin, led, OffsetSpec.forTimestamp(cutMs));
      return starts.entrySet().stream()
          .mapToLong(start -> Math.max(0, cuts.getOrDefault(start.getKey(), 0L) - start.getValue()))
          .sum();
    }
  }

  record BySize(long retentionBytes) implements SettingLoss {}

  /** Every record but the latest of its key, once it is this old. */
  record Superseded(long lagMs) implements SettingLoss {}

  record Tombstones(long retentionMs) implements SettingLoss {}

  /** The broker doesn't say what the setting returns to. */
  record Unknown(String key) implements SettingLoss {}

  /** Changes nothing. Fails if the broker would refuse the changes. */
  static List<SettingLoss> of(Admin admin, String topic, List<AlterConfigOp> changes)
      throws ExecutionException, InterruptedException {
    TopicEdits.configure(admin, topic, changes, /* validateOnly= */ true);
    return of(SettingInForce.all(admin, topic), changes);
  }

  static List<SettingLoss> of(List<SettingInForce> settings, List<AlterConfigOp> changes) {
    Map<String, String> before = new HashMap<>();
    Map<String, @Nullable String> inherited = new HashMap<>();
    for (SettingInForce setting : settings) {
      before.put(setting.key(), requireNonNullElse(setting.value(), ""));
      inherited.put(setting.key(), setting.inherited());
    }
    Map<String, String> after = new HashMap<>(before);
    for (AlterConfigOp change : changes) {
      String key = change.configEntry().name();
      boolean reset = change.opType() == AlterConfigOp.OpType.DELETE;
      String value = reset ? inherited.get(key) : change.configEntry().value();
      if (value != null) {
        after.put(key, value);
      } else if (key.matches(".*retention\\..*|cleanup\\.policy|min\\.compaction\\.lag\\.ms")) {
        return List.of(new Unknown(key));
      }
    }
    List<SettingLoss> losses = new ArrayList<>();
    lowered(before, after, "delete", "retention.ms").ifPresent(ms -> losses.add(new ByAge(ms)));
    lowered(before, after, "delete", "retention.bytes")
        .ifPresent(bytes -> losses.add(new BySize(bytes)));
    lowered(before, after, "compact", "min.compaction.lag.ms")
        .ifPresent(ms -> losses.add(new Superseded(ms)));
    lowered(before, after, "compact", "delete.retention.ms")
        .ifPresent(ms -> losses.add(new Tombstones(ms)));
    return losses;
  }

  private static OptionalLong lowered(
      Map<String, String> before, Map<String, String> after, String policy, String key) {
    long limit = limit(after, policy, key);
    return limit < limit(before, policy, key) ? OptionalLong.of(limit) : OptionalLong.empty();
  }

  /** A limit counts only under its policy, and a negative one is none. */
  private static long limit(Map<String, String> settings, String policy, String key) {
    long limit = Long.parseLong(settings.getOrDefault(key, "-1").strip());
    return limit >= 0 && settings.getOrDefault("cleanup.policy", "").contains(policy)
        ? limit
        : Long.MAX_VALUE;
  }
}
