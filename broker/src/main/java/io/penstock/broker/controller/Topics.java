package io.penstock.broker.controller;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Creates, grows and deletes topics. */
final class Topics {
  private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9._-]{1,249}");

  private final ControllerConfig config;

  Topics(ControllerConfig config) {
    this.config = config;
  }

  static TopicInfo named(ClusterImage image, String name) {
    TopicInfo topic = image.topic(name);
    if (topic == null) {
      throw new UnknownTopicOrPartitionException("Topic " + name + " does not exist");
    }
    return topic;
  }

  static TopicInfo withId(ClusterImage image, Uuid id) {
    TopicInfo topic = image.topic(id);
    if (topic == null) {
      throw new UnknownTopicIdException("No topic has id " + id);
    }
    return topic;
  }

  Decision create(ClusterImage image, Command.CreateTopic command, int voters) {
    TopicSpec spec = command.spec();
    TopicInfo repeated = image.topic(command.id());
    if (repeated != null) {
      return Decision.reply(records(repeated));
    }
    checkName(image, spec.name());
    TopicConfigs.check(spec.configs());
    List<List<Integer>> assignments =
        spec.assignments().isEmpty() ? place(image, spec, voters) : assigned(image, spec);
    List<PartitionInfo> partitions =
        newPartitions(image, 0, assignments, assignments.getFirst().size());
    List<MetadataRecord> records =
        records(new TopicInfo(spec.name(), command.id(), spec.configs(), partitions));
    return command.validateOnly() ? Decision.reply(records) : Decision.commitAndReply(records);
  }

  static Decision delete(ClusterImage image, Command.DeleteTopic command) {
    return Decision.commit(new MetadataRecord.RemoveTopic(withId(image, command.id()).id()));
  }

  static Decision noteDeletion(ClusterImage image, Command.NoteDeletion command) {
    PartitionChange change = PartitionChange.of(image, command.topicId(), command.partition());
    RecordDeletion deletion = command.deletion();
    if (deletion.leaderEpoch() != change.before.leaderEpoch()) {
      throw new NotLeaderOrFollowerException("The leader changed while records were being deleted");
    }
    // Within an epoch the start only rises, so a lower one is a late request.
    if (deletion.leaderEpoch() > change.deletion.leaderEpoch()
        || deletion.beforeOffset() > change.deletion.beforeOffset()) {
      change.deletion = deletion;
    }
    return Decision.commit(change.recordIfChanged());
  }

  Decision addPartitions(ClusterImage image, Command.AddPartitions command) {
    TopicInfo topic = named(image, command.topic());
    int existing = topic.partitions().size();
    if (topic.isInternal()) {
      throw new InvalidTopicException(
          "Adding partitions to " + topic.name() + " would part its keys from their state");
    }
    if (command.count() <= existing) {
      throw new InvalidPartitionsException(
          "Topic "
              + topic.name()
              + " already has "
              + existing
              + " partitions; ask for more than that");
    }
    int added = command.count() - existing;
    checkLimit(image, added);
    int replicationFactor = topic.partitions().getFirst().targetReplicas().size();
    List<List<Integer>> assignments =
        command.assignments().isEmpty()
            ? place(image, topic.name(), added, replicationFactor)
            : command.assignments();
    if (assignments.size() != added) {
      throw new InvalidReplicaAssignmentException(
          "Adding " + added + " partitions needs as many assignments, not " + assignments.size());
    }
    List<MetadataRecord> records = new ArrayList<>();
    for (PartitionInfo partition : newPartitions(image, existing, assignments, replicationFactor)) {
      records.add(new MetadataRecord.PutPartition(topic.id(), partition));
    }
    return command.validateOnly() ? Decision.nothing() : Decision.commit(records);
  }

  private static void checkName(ClusterImage image, String name) {
    if (!NAME.matcher(name).matches() || name.equals(".") || name.equals("..")) {
      throw new InvalidTopicException(
          "A topic name has 1 to 249 ASCII letters, digits, '.', '_' or '-', and is not '.' or '..'");
    }
    if (image.topic(name) != null) {
      throw new TopicExistsException("Topic '" + name + "' already exists.");
    }
    // Kafka's metric names confuse '.' and '_', so such a pair could not be mirrored to it.
    String folded = name.replace('.', '_');
    if (!folded.contains("_")) {
      return;
    }
    for (TopicInfo other : image.topics()) {
      if (other.name().length() == name.length() && other.name().replace('.', '_').equals(folded)) {
        throw new InvalidTopicException(
            "Topic '" + name + "' collides with existing topic: " + other.name());
      }
    }
  }

  private List<List<Integer>> place(ClusterImage image, TopicSpec spec, int voters) {
    int partitions =
        spec.partitions() == TopicSpec.DEFAULT ? config.defaultPartitions() : spec.partitions();
    int replicationFactor = spec.replicationFactor();
    if (replicationFactor == TopicSpec.DEFAULT) {
      replicationFactor =
          TopicInfo.isInternal(spec.name())
              ? Math.min(config.replication().ofOffsets(image, voters), image.brokers().size())
              : config.replication().ofTopic(image, voters);
    }
    if (replicationFactor <= 0) {
      throw new InvalidReplicationFactorException(
          "The replication factor must be above 0, or -1 for the default");
    }
    if (partitions <= 0) {
      throw new InvalidPartitionsException(
          "The number of partitions must be above 0, or -1 for the default");
    }
    checkLimit(image, partitions);
    return place(image, spec.name(), partitions, replicationFactor);
  }

  private static List<List<Integer>> place(
      ClusterImage image, String topic, int partitions, int replicationFactor) {
    Placement placement = new Placement(image, topic);
    return IntStream.range(0, partitions)
        .mapToObj(_ -> placement.place(replicationFactor))
        .toList();
  }

  private List<List<Integer>> assigned(ClusterImage image, TopicSpec spec) {
    if (spec.partitions() != TopicSpec.DEFAULT || spec.replicationFactor() != TopicSpec.DEFAULT) {
      throw new InvalidRequestException(
          "With replica assignments, the partitions and the replication factor must both be -1");
    }
    checkLimit(image, spec.assignments().size());
    List<List<Integer>> assignments = new ArrayList<>();
    for (int index = 0; index < spec.assignments().size(); index++) {
      List<Integer> replicas = spec.assignments().get(index);
      if (replicas == null) {
        throw new InvalidReplicaAssignmentException(
            "Partitions must be numbered from 0 with no gap");
      }
      assignments.add(replicas);
    }
    return assignments;
  }

  private void checkLimit(ClusterImage image, int added) {
    long total =
        added + image.topics().stream().mapToLong(topic -> topic.partitions().size()).sum();
    if (total > config.maxPartitions()) {
      throw new PolicyViolationException(
          "The cluster would have "
              + total
              + " partitions, but max.partitions is "
              + config.maxPartitions());
    }
  }

  private static List<PartitionInfo> newPartitions(
      ClusterImage image, int firstIndex, List<List<Integer>> assignments, int replicationFactor) {
    List<PartitionInfo> partitions = new ArrayList<>();
    for (List<Integer> replicas : assignments) {
      Placement.checkReplicas(image, replicas);
      if (replicas.size() != replicationFactor) {
        throw new InvalidReplicaAssignmentException(
            "Every partition must have " + replicationFactor + " replicas");
      }
      List<Integer> isr = replicas.stream().filter(image::isActive).toList();
      if (isr.isEmpty()) {
        throw new InvalidReplicaAssignmentException("None of brokers " + replicas + " is serving");
      }
      partitions.add(PartitionInfo.create(firstIndex + partitions.size(), replicas, isr));
    }
    return partitions;
  }

  private static List<MetadataRecord> records(TopicInfo topic) {
    List<MetadataRecord> records = new ArrayList<>();
    records.add(new MetadataRecord.PutTopic(topic.id(), topic.name(), topic.configs()));
    topic
        .partitions()
        .forEach(partition -> records.add(new MetadataRecord.PutPartition(topic.id(), partition)));
    return records;
  }
}
