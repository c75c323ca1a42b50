package io.penstock.operations.cluster;

import io.penstock.operations.cluster.MovePlanner.Move;
import io.penstock.operations.config.Configs;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.common.config.ConfigResource;

/** Limits the copying for moves, with the same configs as {@code kafka-reassign-partitions.sh}. */
public final class Throttles {
  private static final String LEADERS = "leader.replication.throttled.replicas";
  private static final String FOLLOWERS = "follower.replication.throttled.replicas";
  private static final List<String> RATES =
      List.of("leader.replication.throttled.rate", "follower.replication.throttled.rate");

  private Throttles() {}

  /**
   * Throttles the moves that are under way, and these that are about to start. Returns them all.
   */
  public static List<Move> set(Admin admin, List<Move> starting, long bytesPerSecond)
      throws ExecutionException, InterruptedException {
    List<Move> moves = new ArrayList<>(Moves.underWay(admin));
    moves.addAll(starting);
    if (moves.isEmpty()) {
      return moves;
    }
    Map<ConfigResource, Collection<AlterConfigOp>> changes = new HashMap<>();
    moves.stream()
        .collect(Collectors.groupingBy(Move::topic))
        .forEach(
            (topic, own) ->
                changes.put(
                    topic(topic),
                    List.of(
                        Configs.setting(LEADERS, replicas(own, move -> move.from().stream())),
                        Configs.setting(FOLLOWERS, replicas(own, Throttles::added)))));
    var rates =
        RATES.stream().map(key -> Configs.setting(key, Long.toString(bytesPerSecond))).toList();
    brokers(admin).forEach(broker -> changes.put(broker, rates));
    admin.incrementalAlterConfigs(changes).all().get();
    return moves;
  }

  /** Removes what {@link #set} returned, unless something is still moving. Says whether it did. */
  public static boolean clearIfDone(Admin admin, List<Move> moves)
      throws ExecutionException, InterruptedException {
    if (!Moves.underWay(admin).isEmpty()) {
      return false;
    }
    Set<String> existing = topicNames(admin);
    clear(admin, moves.stream().map(Move::topic).filter(existing::contains).map(Throttles::topic));
    return true;
  }

  /** Removes the throttle from every topic and running broker, whoever set it. */
  public static void clearAll(Admin admin) throws ExecutionException, InterruptedException {
    var topics = topicNames(admin).stream().map(Throttles::topic).toList();
    clear(
        admin,
        admin.describeConfigs(topics).all().get().entrySet().stream()
            .filter(
                topic ->
                    Stream.of(LEADERS, FOLLOWERS)
                        .map(topic.getValue()::get)
                        .anyMatch(entry -> entry != null && !entry.isDefault()))
            .map(Map.Entry::getKey));
  }

  private static void clear(Admin admin, Stream<ConfigResource> topics)
      throws ExecutionException, InterruptedException {
    Map<ConfigResource, Collection<AlterConfigOp>> changes = new HashMap<>();
    topics.forEach(topic -> changes.put(topic, delete(List.of(LEADERS, FOLLOWERS))));
    brokers(admin).forEach(broker -> changes.put(broker, delete(RATES)));
    admin.incrementalAlterConfigs(changes).all().get();
  }

  private static Stream<Integer> added(Move move) {
    return move.to().stream().filter(broker -> !move.from().contains(broker));
  }

  /** A list that is too long for a config's value becomes every replica of the topic. */
  private static String replicas(List<Move> moves, Function<Move, Stream<Integer>> brokers) {
    String list =
        moves.stream()
            .flatMap(move -> brokers.apply(move).map(broker -> move.partition() + ":" + broker))
            .distinct()
            .collect(Collectors.joining(","));
    return list.length() > Short.MAX_VALUE ? "*" : list;
  }

  private static Set<String> topicNames(Admin admin)
      throws ExecutionException, InterruptedException {
    return admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get();
  }

  /** Only a running broker takes a change of its own settings. */
  private static List<ConfigResource> brokers(Admin admin)
      throws ExecutionException, InterruptedException {
    return Moves.racks(admin).keySet().stream()
        .map(id -> new ConfigResource(ConfigResource.Type.BROKER, id.toString()))
        .toList();
  }

  private static ConfigResource topic(String name) {
    return new ConfigResource(ConfigResource.Type.TOPIC, name);
  }

  private static List<AlterConfigOp> delete(List<String> keys) {
    return keys.stream().map(Configs::deletion).toList();
  }
}
