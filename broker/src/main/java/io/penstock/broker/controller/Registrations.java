package io.penstock.broker.controller;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.BrokerIdNotRegisteredException;
import org.apache.kafka.common.errors.DuplicateBrokerRegistrationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/** Registers brokers, and works out what a restart means for their replicas. */
final class Registrations {
  private final Liveness sessions;
  private final ElectionRules elections;

  Registrations(Liveness sessions, ElectionRules elections) {
    this.sessions = sessions;
    this.elections = elections;
  }

  /** Refuses a second data folder under the id of a broker that is running. */
  private static void checkNotDuplicate(ClusterImage image, int brokerId, Uuid folderId) {
    BrokerInfo old = image.broker(brokerId);
    if (old != null && !old.fenced() && !old.folderId().equals(folderId)) {
      throw new DuplicateBrokerRegistrationException(
          "A broker with node.id "
              + brokerId
              + " is running on another data folder; give each broker its own id");
    }
  }

  static void checkEpoch(ClusterImage image, int brokerId, long epoch) {
    BrokerInfo broker = image.broker(brokerId);
    if (broker == null || broker.epoch() != epoch) {
      throw Liveness.staleEpoch(brokerId, epoch);
    }
  }

  Decision register(ClusterImage image, Command.Register command, long nowNs) {
    BrokerInfo request = command.broker();
    if (command.level() < image.level()) {
      throw new UnsupportedVersionException(
          "The cluster's metadata is at level %d, but broker %d reads only level %d; upgrade it"
              .formatted(image.level(), request.id(), command.level()));
    }
    BrokerInfo old = image.broker(request.id());
    if (old != null && old.incarnation().equals(request.incarnation())) {
      return Decision.reply(List.of(new MetadataRecord.PutBroker(old)));
    }
    checkNotDuplicate(image, request.id(), request.folderId());
    long epoch = image.version() + 1;
    BrokerInfo broker = request.withEpoch(epoch).withState(BrokerInfo.State.FENCED);
    sessions.onChange(broker, epoch, nowNs);
    sessions.setLevel(broker.id(), command.level());

    List<MetadataRecord> registration = List.of(new MetadataRecord.PutBroker(broker));
    List<MetadataRecord> records = new ArrayList<>(registration);
    if (image.version() == 0) {
      // A new cluster has no older broker to wait for.
      records.addAll(raiseLevel(image, command.level()));
    }
    if (old != null) {
      ClusterImage next = image.apply(registration);
      for (TopicInfo topic : image.topics()) {
        for (PartitionInfo partition : topic.partitions()) {
          if (partition.candidates().contains(broker.id())) {
            PartitionChange change = new PartitionChange(topic.id(), partition);
            distrust(next, change, old, request);
            elections.repair(next, change);
            records.addAll(change.recordIfChanged());
          }
        }
      }
    }
    return new Decision(records, registration, null);
  }

  /** Raises the level to what every registered broker and every voter reads. */
  List<MetadataRecord> raiseLevel(ClusterImage image, List<Integer> voters) {
    return raiseLevel(
        image,
        Stream.concat(image.brokers().stream().map(BrokerInfo::id), voters.stream())
            .mapToInt(sessions::level)
            .min()
            .orElse(MetadataLevel.FIRST));
  }

  private static List<MetadataRecord> raiseLevel(ClusterImage image, int readByAll) {
    int level = Math.min(readByAll, MetadataLevel.NEWEST);
    return level > image.level() ? List.of(new MetadataRecord.Level(level)) : List.of();
  }

  Decision unregister(ClusterImage image, int brokerId) {
    BrokerInfo broker = image.broker(brokerId);
    if (broker == null) {
      throw new BrokerIdNotRegisteredException("Broker " + brokerId + " is not registered");
    }
    if (!broker.fenced()) {
      throw new InvalidRequestException("Broker " + brokerId + " is running; stop it first");
    }
    long held =
        image.topics().stream()
            .flatMap(topic -> topic.partitions().stream())
            .filter(partition -> partition.replicas().contains(brokerId))
            .count();
    if (held > 0) {
      throw new InvalidRequestException(
          "Broker " + brokerId + " still has " + held + " replicas; drain it first");
    }
    sessions.remove(brokerId);
    return Decision.commit(new MetadataRecord.RemoveBroker(brokerId));
  }

  private static void distrust(
      ClusterImage image, PartitionChange change, BrokerInfo old, BrokerInfo request) {
    if (!old.folderId().equals(request.folderId())) {
      // Even as the only replica: an empty log must never pass for the one that was lost.
      change.forget(request.id());
    } else if (request.epoch() != old.epoch()) {
      change.suspect(
          request.id(),
          request.epoch() == Command.Register.KILLED && image.level() >= MetadataLevel.SECOND);
    }
  }
}
