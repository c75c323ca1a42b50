package io.penstock.broker.onesided;

import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.onesided.StatusTable.Entry;
import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.PartitionListener;
import io.penstock.broker.partition.PartitionStatus;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;

/**
 * Keeps a status table for each topic that is being read one-sidedly, and none for the others. The
 * session agent makes and frees tables, and each partition's data agent writes its entry.
 */
final class StatusTables implements PartitionListener {
  private final List<DataAgent> agents;
  private final Map<Uuid, List<StatusTable>> tables = new HashMap<>();
  private long lastId;

  /** By agent, and for that agent alone. */
  private final List<IdentityHashMap<Partition, Entry>> published;

  StatusTables(List<DataAgent> agents) {
    this.agents = agents;
    published = agents.stream().map(_ -> new IdentityHashMap<Partition, Entry>()).toList();
  }

  @Override
  public void onStatus(Partition partition, PartitionStatus status) {
    Entry entry = publishedBy(partition.agent()).get(partition);
    if (entry != null) {
      entry.publish(status);
    }
  }

  /** The table for a partition of a topic. Follow with {@link #closeIfUnused} when done with it. */
  StatusTable tableFor(TopicInfo topic, int partition) {
    List<StatusTable> ofTopic = tables.getOrDefault(topic.id(), List.of());
    int first = 0;
    int end = topic.partitions().size();
    for (StatusTable table : ofTopic) {
      if (table.covers(partition)) {
        return table;
      } else if (table.endPartition() <= partition) {
        first = Math.max(first, table.endPartition());
      } else {
        end = Math.min(end, table.firstPartition());
      }
    }
    var table = new StatusTable(++lastId, topic.id(), first, end - first);
    tables.computeIfAbsent(topic.id(), _ -> new ArrayList<>()).add(table);
    return table;
  }

  /** Returns once the entry holds the partition's status, which it then goes on following. */
  void follow(Partition partition, Entry entry) {
    onDataAgent(
        partition.agent(),
        () -> {
          publishedBy(partition.agent()).put(partition, entry);
          entry.publish(partition.status());
        });
  }

  /**
   * Stops writing a topic's tables: on shm, someone who may no longer read them has them mapped.
   */
  void retire(Uuid topicId) {
    List.copyOf(tables.getOrDefault(topicId, List.of())).forEach(this::retire);
  }

  void closeIfUnused(StatusTable table) {
    if (table.isUnused()) {
      retire(table);
      table.close();
    }
  }

  private void retire(StatusTable table) {
    tables.computeIfPresent(
        table.topicId(), (_, list) -> list.remove(table) && list.isEmpty() ? null : list);
    for (DataAgent agent : agents) {
      onDataAgent(
          agent,
          () -> {
            Collection<Entry> entries = publishedBy(agent).values();
            entries.stream().filter(table::owns).forEach(Entry::publishNotServing);
            entries.removeIf(table::owns);
          });
    }
  }

  private IdentityHashMap<Partition, Entry> publishedBy(DataAgent agent) {
    return published.get(agent.index());
  }

  /** Waiting is brief, since the data agent never blocks. */
  private static void onDataAgent(DataAgent dataAgent, Runnable task) {
    CompletableFuture.runAsync(task, dataAgent).join();
  }
}
