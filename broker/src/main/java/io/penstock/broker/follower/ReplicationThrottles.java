package io.penstock.broker.follower;

import static io.penstock.broker.metadata.TopicSetting.FOLLOWER_THROTTLED_REPLICAS;
import static io.penstock.broker.metadata.TopicSetting.LEADER_THROTTLED_REPLICAS;
import static io.penstock.broker.partition.PartitionSettings.FOLLOWER_THROTTLED_RATE;
import static io.penstock.broker.partition.PartitionSettings.LEADER_THROTTLED_RATE;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.Values;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataListener;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSetting;
import io.penstock.broker.quota.Bucket;
import io.penstock.link.wire.FetchApi;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.common.Uuid;

/**
 * Works out from each image which of this broker's replicas are throttled, and to what rates. A
 * leader can't see one-sided reads, so its followers keep to its rate too, in equal shares.
 */
final class ReplicationThrottles implements MetadataListener {
  static final double UNLIMITED = Double.POSITIVE_INFINITY;

  private static final Pattern LEADING_ZEROS = Pattern.compile("\\b0+(?=\\d)");

  /** Bytes a second, for all throttled copying from a replica's leader, and from any leader. */
  record Rates(double fromLeader, double inAll) {}

  private record Listed(FetchApi.Key key, int leader, boolean onLeader, boolean onFollower) {}

  private final int self;
  private final Settings file;
  private final Bucket inAll = new Bucket(0, System.nanoTime());
  private final Map<Uuid, TopicInfo> topicsWithLists = new HashMap<>();
  private volatile Map<FetchApi.Key, Rates> rates = Map.of();

  ReplicationThrottles(int self, Settings file) {
    this.self = self;
    this.file = file;
  }

  /** The same map for as long as nothing in it changes. Any thread. */
  Map<FetchApi.Key, Rates> rates() {
    return rates;
  }

  /** What the copying threads share. */
  Bucket inAll() {
    return inAll;
  }

  @Override
  public void onImage(ClusterImage previous, ClusterImage current) {
    topicsWithLists.keySet().removeIf(id -> current.topic(id) == null);
    for (TopicInfo topic : current.topicsNotSharedWith(previous)) {
      if (list(topic, LEADER_THROTTLED_REPLICAS).isEmpty()
          && list(topic, FOLLOWER_THROTTLED_REPLICAS).isEmpty()) {
        topicsWithLists.remove(topic.id());
      } else {
        topicsWithLists.put(topic.id(), topic);
      }
    }
    Map<FetchApi.Key, Rates> next = ratesIn(current);
    if (!next.equals(rates)) {
      rates = next;
    }
  }

  private Map<FetchApi.Key, Rates> ratesIn(ClusterImage image) {
    List<Listed> own = new ArrayList<>();
    Map<Integer, Set<Integer>> sharersByLeader = new HashMap<>();
    for (TopicInfo topic : topicsWithLists.values()) {
      Set<String> leaders = entries(topic, LEADER_THROTTLED_REPLICAS);
      Set<String> followers = entries(topic, FOLLOWER_THROTTLED_REPLICAS);
      for (PartitionInfo partition : topic.partitions()) {
        for (int replica : partition.replicas()) {
          if (partition.isr().contains(replica) || (replica != self && !image.isActive(replica))) {
            continue;
          }
          int leader = partition.leader();
          boolean onLeader = names(leaders, partition, leader);
          if (onLeader) {
            sharersByLeader.computeIfAbsent(leader, _ -> new HashSet<>()).add(replica);
          }
          if (replica == self) {
            var key = new FetchApi.Key(topic.id(), partition.index());
            own.add(new Listed(key, leader, onLeader, names(followers, partition, self)));
          }
        }
      }
    }
    if (own.isEmpty()) {
      return Map.of();
    }
    Map<Integer, Double> shares = new HashMap<>();
    sharersByLeader.forEach(
        (leader, sharers) ->
            shares.put(leader, rate(image, leader, LEADER_THROTTLED_RATE) / sharers.size()));
    double ownRate = rate(image, self, FOLLOWER_THROTTLED_RATE);
    Map<FetchApi.Key, Rates> found = new HashMap<>();
    for (Listed listed : own) {
      double fromLeader =
          listed.onLeader() ? shares.getOrDefault(listed.leader(), UNLIMITED) : UNLIMITED;
      double fromAll = listed.onFollower() ? ownRate : UNLIMITED;
      if (Math.min(fromLeader, fromAll) < UNLIMITED) {
        found.put(listed.key(), new Rates(fromLeader, fromAll));
      }
    }
    return found;
  }

  private double rate(ClusterImage image, int brokerId, Setting<Long> setting) {
    long bytes = image.settingsOf(brokerId, file).merged().get(setting);
    return bytes == Long.MAX_VALUE ? UNLIMITED : (double) Math.max(1, bytes);
  }

  private static String list(TopicInfo topic, TopicSetting setting) {
    return topic.configs().getOrDefault(setting.key(), "");
  }

  /** As numbers print, since {@code 01:2} names a replica too. */
  private static Set<String> entries(TopicInfo topic, TopicSetting setting) {
    return new HashSet<>(
        Values.parseList(
            list(topic, setting), entry -> LEADING_ZEROS.matcher(entry).replaceAll("")));
  }

  private static boolean names(Set<String> entries, PartitionInfo partition, int brokerId) {
    return entries.contains("*") || entries.contains(partition.index() + ":" + brokerId);
  }
}
