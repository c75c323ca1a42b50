package io.penstock.link.wire;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;

/** Metadata v12, the first version whose topic ids can be relied on. */
public final class MetadataApi {
  private static final int KEY = 3;

  /** Brokers by id and topics by name. */
  public record Reply(String clusterId, Map<Integer, Node> brokers, Map<String, Topic> topics) {}

  /** A topic with its partitions in index order. With an error it has none. */
  public record Topic(String name, short errorCode, Uuid id, List<Partition> partitions) {}

  /** A partition, whose leader id is -1 while it has none. */
  public record Partition(
      int index,
      int leaderId,
      int leaderEpoch,
      List<Integer> replicas,
      List<Integer> inSync,
      List<Integer> offline) {}

  private MetadataApi() {}

  public static Call<Reply> call(Collection<String> topics, boolean allowAutoCreate) {
    WireWriter out = new WireWriter().count(topics.size());
    for (String topic : topics) {
      out.uuid(Uuid.ZERO_UUID).string(topic).end();
    }
    out.bool(allowAutoCreate).bool(false).end();
    return new Call<>(KEY, 12, out.finish(), MetadataApi::readReply);
  }

  /** Asks about every topic that the client may see. */
  public static Call<Reply> allTopics() {
    WireWriter out = new WireWriter().count(-1).bool(false).bool(false).end();
    return new Call<>(KEY, 12, out.finish(), MetadataApi::readReply);
  }

  private static Reply readReply(WireReader in) {
    in.int32(); // throttle time
    Map<Integer, Node> brokers = new LinkedHashMap<>();
    for (Node broker : in.array(() -> readBroker(in))) {
      brokers.put(broker.id(), broker);
    }
    String clusterId = in.string();
    in.int32(); // controller
    Map<String, Topic> topics = new HashMap<>();
    for (Topic topic : in.array(() -> readTopic(in))) {
      topics.put(topic.name(), topic);
    }
    return new Reply(clusterId, brokers, topics);
  }

  private static Node readBroker(WireReader in) {
    int id = in.int32();
    String host = in.string();
    int port = in.int32();
    String rack = in.string();
    in.end();
    return new Node(id, host, port, rack.isEmpty() ? null : rack);
  }

  private static Topic readTopic(WireReader in) {
    short error = in.int16();
    String name = in.string();
    Uuid id = in.uuid();
    in.bool(); // internal
    List<Partition> partitions = in.array(() -> readPartition(in));
    partitions.sort(Comparator.comparingInt(Partition::index));
    in.int32(); // authorized operations
    in.end();
    return new Topic(name, error, id, partitions);
  }

  private static Partition readPartition(WireReader in) {
    in.int16(); // An error here only repeats that there is no leader.
    Partition partition =
        new Partition(
            in.int32(),
            in.int32(),
            in.int32(),
            in.array(in::int32),
            in.array(in::int32),
            in.array(in::int32));
    in.end();
    return partition;
  }
}
