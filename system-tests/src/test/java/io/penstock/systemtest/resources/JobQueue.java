package io.penstock.systemtest.resources;

import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.onesided.Payloads;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** A new topic of a site, and a share group of the same name that starts at its beginning. */
final class JobQueue {
  static final int JOB_BYTES = 100;

  final String name;
  final List<TopicIdPartition> partitions;
  private final Site site;

  JobQueue(Site site, String name, int partitionCount) throws Exception {
    this.site = site;
    this.name = name;
    site.admin.createTopics(List.of(new NewTopic(name, partitionCount, (short) 1))).all().get();
    Uuid topicId = site.topicId(new TopicPartition(name, 0));
    partitions =
        IntStream.range(0, partitionCount)
            .mapToObj(index -> new TopicIdPartition(topicId, index, name))
            .toList();
    Map<TopicPartition, Long> starts = new HashMap<>();
    partitions.forEach(partition -> starts.put(partition.topicPartition(), 0L));
    Machine.await("the group's state")
        .ignoreExceptions()
        .untilAsserted(() -> site.admin.alterShareGroupOffsets(name, starts).all().get());
  }

  TopicIdPartition first() {
    return partitions.get(0);
  }

  /** Adds the {@link Payloads} for these offsets to every partition, a few to a batch. */
  void add(long from, long to) {
    Map<String, Object> settings = site.settings(Site.ADMIN);
    settings.put("penstock.transport", site.transport.toString());
    settings.put("batch.size", 512);
    try (var client = new PenstockClient(settings)) {
      for (TopicIdPartition partition : partitions) {
        try (PartitionWriter writer = client.openWriter(partition.topicPartition())) {
          Payloads.write(writer, from, to, JOB_BYTES);
        }
      }
    }
  }

  /** A worker whose requests the site's proxy counts. */
  Hand hand(String user) {
    String[] address = site.proxy.address().split(":", -1);
    var broker = new Node(site.broker.id(), address[0], Integer.parseInt(address[1]));
    return site.rig.own(
        new Hand(site.runtime(user), broker, site.transport.toString(), partitions));
  }
}
