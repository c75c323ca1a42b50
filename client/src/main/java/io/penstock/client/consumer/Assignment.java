package io.penstock.client.consumer;

import io.penstock.client.read.ReadEngine;
import io.penstock.link.Transport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** The partitions that the consumer reads. */
public final class Assignment {
  private final ReadEngine engine;
  private final ResetPolicy policy;
  private final FetchMetrics metrics;
  private final Map<TopicPartition, AssignedPartition> byName = new LinkedHashMap<>();
  private List<AssignedPartition> all = List.of();
  private List<AssignedPartition> unstarted = new ArrayList<>();

  Assignment(ReadEngine engine, ResetPolicy policy, FetchMetrics metrics) {
    this.engine = engine;
    this.policy = policy;
    this.metrics = metrics;
  }

  public Set<TopicPartition> names() {
    return Collections.unmodifiableSet(new HashSet<>(byName.keySet()));
  }

  public AssignedPartition get(TopicPartition name) {
    AssignedPartition partition = byName.get(name);
    if (partition == null) {
      throw new IllegalStateException("No current assignment for partition " + name);
    }
    return partition;
  }

  /** Acts on the named partitions in turn, or on all of them if none is named. */
  public void forEach(Collection<TopicPartition> names, Consumer<AssignedPartition> action) {
    if (names == null) {
      throw new IllegalArgumentException("Partitions collection cannot be null");
    } else if (names.isEmpty()) {
      all.forEach(action);
    } else {
      names.forEach(name -> action.accept(get(name)));
    }
  }

  public Set<TopicPartition> paused() {
    return Collections.unmodifiableSet(
        all.stream()
            .filter(AssignedPartition::isPaused)
            .map(AssignedPartition::name)
            .collect(Collectors.toSet()));
  }

  /** Every position that is known. */
  public Map<TopicPartition, OffsetAndMetadata> positions() {
    Map<TopicPartition, OffsetAndMetadata> positions = new HashMap<>(2 * all.size());
    for (AssignedPartition partition : all) {
      OffsetAndMetadata position = partition.position();
      if (position != null) {
        positions.put(partition.name(), position);
      }
    }
    return positions;
  }

  /** The transport of each partition that is connected. */
  public Map<TopicPartition, Transport> transports() {
    Map<TopicPartition, Transport> transports = new HashMap<>();
    byName.forEach(
        (name, partition) ->
            partition.cursor().transport().ifPresent(inUse -> transports.put(name, inUse)));
    return transports;
  }

  /** Takes the ends of any partitions, assigned or not. */
  void onEndsListed(Map<TopicPartition, Long> ends) {
    ends.forEach(
        (name, end) -> {
          AssignedPartition partition = byName.get(name);
          if (partition != null) {
            partition.onEndListed(end);
          }
        });
  }

  List<AssignedPartition> all() {
    return all;
  }

  /** Those that wait to be told where to read. */
  List<AssignedPartition> unstarted() {
    if (!unstarted.isEmpty()) {
      unstarted.removeIf(AssignedPartition::isStarted);
    }
    return unstarted;
  }

  /** A partition that stays keeps its position, and stays paused if it was. */
  void replace(Collection<TopicPartition> names) {
    Set<TopicPartition> gone = new HashSet<>(byName.keySet());
    names.forEach(gone::remove);
    for (TopicPartition name : names) {
      byName.computeIfAbsent(
          name, absent -> new AssignedPartition(engine.assign(name), policy, metrics));
    }
    remove(gone);
    metrics.dropUnassignedTopics();
  }

  void remove(Collection<TopicPartition> names) {
    for (TopicPartition name : names) {
      AssignedPartition partition = byName.remove(name);
      if (partition != null) {
        partition.cursor().close();
      }
    }
    all = List.copyOf(byName.values());
    unstarted = new ArrayList<>(all);
    metrics.onAssignment(all);
  }
}
