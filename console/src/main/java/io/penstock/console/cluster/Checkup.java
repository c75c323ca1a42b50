package io.penstock.console.cluster;

import io.penstock.console.page.Trouble;
import io.penstock.operations.cluster.ClusterStatus;
import io.penstock.operations.text.ByteSize;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the cluster at one moment.
 *
 * @param known the last description, which is old while there is a trouble
 * @param roundTripMs of the brokers that answered the console
 * @param silent the brokers that did not
 * @param trouble why the cluster did not describe itself this time
 */
public record Checkup(
    Description known,
    Map<Integer, Double> roundTripMs,
    Set<Integer> silent,
    @Nullable Trouble trouble) {

  /**
   * The cluster, as it describes itself.
   *
   * @param minInSync {@code min.insync.replicas} of the topics that are short of replicas
   * @param recordsPerSecond by topic, since the description before
   */
  public record Description(
      Instant time,
      ClusterStatus status,
      Map<String, Integer> minInSync,
      Map<String, Long> recordsPerSecond) {}

  /** "down" if the cluster has given it up, "not answering" if only the console has, or "up". */
  public String state(ClusterStatus.Broker broker) {
    boolean answersSince = trouble != null && roundTripMs.containsKey(broker.id());
    if (broker.state().equals("down") && !answersSince) {
      return "down";
    }
    return silent.contains(broker.id()) ? "not answering" : "up";
  }

  public boolean isUp(ClusterStatus.Broker broker) {
    return state(broker).equals("up");
  }

  public boolean isLost(int id) {
    return brokers().stream().noneMatch(broker -> broker.id() == id && isUp(broker));
  }

  public List<ClusterStatus.Broker> brokers() {
    return known.status().brokers();
  }

  public List<ClusterStatus.Broker> voters() {
    return brokers().stream().filter(broker -> broker.quorum() != null).toList();
  }

  public long votersUp() {
    return voters().stream().filter(this::isUp).count();
  }

  /** Whether {@code known} describes the cluster as it is now. */
  public boolean isCurrent() {
    return trouble == null && brokers().stream().anyMatch(this::isUp);
  }

  public boolean lacksMajority() {
    return !voters().isEmpty() && votersUp() <= voters().size() / 2;
  }

  /** Every replica on every broker, or null if a broker did not say. */
  public @Nullable ByteSize stored() {
    long bytes = 0;
    for (ClusterStatus.Broker broker : brokers()) {
      ByteSize size = broker.sizeBytes();
      if (size == null) {
        return null;
      }
      bytes += size.bytes();
    }
    return new ByteSize(bytes);
  }

  public List<ClusterStatus.Unhealthy> offline() {
    return known.status().unhealthy().stream().filter(Checkup::isOffline).toList();
  }

  public List<ClusterStatus.Unhealthy> underReplicated() {
    return known.status().unhealthy().stream().filter(one -> !isOffline(one)).toList();
  }

  public boolean refusesWrites(ClusterStatus.Unhealthy partition) {
    int minimum = known.minInSync().getOrDefault(partition.topic(), 1);
    return !isOffline(partition) && partition.inSync().size() < minimum;
  }

  /** The brokers whose replicas the partition lacks. */
  public List<Integer> missing(ClusterStatus.Unhealthy partition) {
    return partition.replicas().stream()
        .filter(id -> !partition.inSync().contains(id) || isLost(id))
        .toList();
  }

  public static boolean isOffline(ClusterStatus.Unhealthy partition) {
    return partition.problem().equals("offline");
  }
}
