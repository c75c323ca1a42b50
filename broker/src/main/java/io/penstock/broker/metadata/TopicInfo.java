package io.penstock.broker.metadata;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * A topic. One that is deleted and created again has a new id.
 *
 * @param configs only what was set on this topic; {@link TopicDefaults#resolve} adds the rest
 * @param partitions in order of index
 */
public record TopicInfo(
    String name, Uuid id, Map<String, String> configs, List<PartitionInfo> partitions) {
  /** The topic that holds groups and their offsets. */
  public static final String OFFSETS_TOPIC = "__consumer_offsets";

  /** The topic that holds the state of each transactional id. */
  public static final String TRANSACTIONS_TOPIC = "__transaction_state";

  /** The topic that holds how far each share group has come. */
  public static final String SHARE_STATE_TOPIC = "__share_group_state";

  /** Kafka's other internal topic. No client may create it, since tools take it for Kafka's. */
  public static final Set<String> RESERVED_NAMES = Set.of("__cluster_metadata");

  public TopicInfo {
    configs = Map.copyOf(configs);
    partitions = List.copyOf(partitions);
  }

  /** The partition with this index, or null. */
  public @Nullable PartitionInfo partition(int index) {
    return index >= 0 && index < partitions.size() ? partitions.get(index) : null;
  }

  public boolean isInternal() {
    return isInternal(name);
  }

  /** Whether a topic of this name belongs to a coordinator, which alone creates and writes it. */
  public static boolean isInternal(String name) {
    return name.equals(OFFSETS_TOPIC)
        || name.equals(TRANSACTIONS_TOPIC)
        || name.equals(SHARE_STATE_TOPIC);
  }
}
