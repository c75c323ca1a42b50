package io.penstock.broker.controller;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.errors.ApiException;

/**
 * One term of the metadata leader.
 *
 * <p>Each call takes the image that results from every earlier {@link Decision}. If one of those
 * can't be committed, discard the controller and make another from the committed image.
 */
public final class Controller {
  private final ControllerConfig config;
  private final Liveness sessions;
  private final ElectionRules elections;
  private final Registrations registrations;
  private final Topics topics;
  private List<Integer> voters = List.of();
  private long reviewedVersion = -1;
  private long rebalancedNs;

  /** Takes over. Every broker gets a whole session in which to find the new leader. */
  public Controller(ControllerConfig config, ClusterImage image, long nowNs) {
    this.config = config;
    this.sessions = new Liveness(config, image, nowNs);
    this.elections = new ElectionRules(sessions, config.replication());
    this.registrations = new Registrations(sessions, elections);
    this.topics = new Topics(config);
    this.rebalancedNs = nowNs;
  }

  /** Counts silence from before the takeover against the last leader, unless it has called. */
  public void backdate(int brokerId, long silenceNs) {
    sessions.backdate(brokerId, silenceNs);
  }

  /**
   * Fences nobody for silence before this time, as an earlier leader's leases may be longer than a
   * session. The level waits too, since it is what tells the next leader of such leases.
   */
  public void honourLeasesUntil(long endNs) {
    sessions.honourLeasesUntil(endNs);
  }

  /** The level waits for each voter, and their number sets the default replication factor. */
  public void setVoters(List<Integer> ids) {
    if (ids.size() != voters.size()) {
      reviewedVersion = -1;
    }
    voters = ids;
  }

  public Decision decide(ClusterImage image, Command command, long nowNs) {
    sessions.discountPause(nowNs);
    try {
      return switch (command) {
        case Command.Register c -> registrations.register(image, c, nowNs);
        case Command.Unregister c -> registrations.unregister(image, c.brokerId());
        case Command.CreateTopic c -> topics.create(image, c, voters.size());
        case Command.DeleteTopic c -> Topics.delete(image, c);
        case Command.AddPartitions c -> topics.addPartitions(image, c);
        case Command.AlterConfigs c -> TopicConfigs.alter(image, c);
        case Command.AllocateProducerIds c ->
            Decision.commitAndReply(
                List.of(
                    new MetadataRecord.ProducerIds(
                        Math.max(image.nextProducerId(), c.atLeast()) + c.count())));
        case Command.ConfirmDiscards c ->
            image.discards().isEmpty()
                ? Decision.nothing()
                : Decision.commit(new MetadataRecord.RemoveDiscards(c.brokerId(), c.version()));
        case Command.RaiseLeaderEpoch c -> ElectionRules.raiseLeaderEpoch(image, c);
        case Command.AlterIsr c -> {
          Registrations.checkEpoch(image, c.brokerId(), c.brokerEpoch());
          yield elections.alterIsr(image, c);
        }
        case Command.StepAside c -> {
          Registrations.checkEpoch(image, c.brokerId(), c.brokerEpoch());
          yield elections.stepAside(image, c);
        }
        case Command.LeaveIsr c -> {
          Registrations.checkEpoch(image, c.brokerId(), c.brokerEpoch());
          yield elections.leaveIsr(image, c);
        }
        case Command.NoteDeletion c -> Topics.noteDeletion(image, c);
        case Command.ElectLeader c -> elections.elect(image, c);
        case Command.Reassign c -> Reassignments.start(image, c);
        case Command.CancelReassignment c -> Reassignments.cancel(image, c);
        case Command.CreateAcl c -> AccessRules.createAcl(image, c.acl());
        case Command.DeleteAcls c -> AccessRules.deleteAcls(image, c.filter());
        case Command.AlterGroupConfigs c -> GroupRules.alterConfigs(image, c);
        case Command.AlterQuotas c -> AccessRules.alterQuotas(image, c);
        case Command.AlterBrokerConfigs c -> BrokerRules.alterConfigs(image, c);
        case Command.PutCredential c -> AccessRules.putCredential(image, c.credential());
        case Command.DeleteCredential c -> AccessRules.deleteCredential(image, c.key());
      };
    } catch (ApiException refusal) {
      return new Decision(List.of(), List.of(), refusal);
    }
  }

  /**
   * Hears from a broker. What follows from it is decided by the next {@link #tick}.
   *
   * @return whether the broker's lease now runs for a session from when it sent this
   * @throws StaleBrokerEpochException if another run of the broker has registered
   */
  public boolean heartbeat(Heartbeat heartbeat, long nowNs) {
    return sessions.onHeartbeat(heartbeat, nowNs);
  }

  /** Whether a heartbeat has said something that is worth a {@link #tick} now. */
  public boolean hasNews() {
    return sessions.hasNews();
  }

  /** The unfenced brokers whose heartbeat is late, and whose ports are worth probing. */
  public List<BrokerInfo> overdue(ClusterImage image, long nowNs) {
    return image.brokers().stream()
        .filter(broker -> !broker.fenced() && sessions.isOverdue(broker.id(), nowNs))
        .toList();
  }

  /** A probe begun at the given time was refused: the process is gone, and its lease with it. */
  public void onGone(BrokerInfo broker, long probedNs) {
    sessions.onGone(broker, probedNs);
  }

  /** Fences and unfences brokers, elects leaders and finishes reassignments. */
  public Decision tick(ClusterImage image, long nowNs) {
    sessions.discountPause(nowNs);
    List<MetadataRecord> records = new ArrayList<>();
    if (!sessions.mayHoldEarlierLease(nowNs)) {
      records.addAll(registrations.raiseLevel(image, voters));
    }
    for (BrokerInfo broker : image.brokers()) {
      BrokerInfo.State state = sessions.nextState(broker, nowNs);
      if (state != broker.state()) {
        BrokerInfo changed = broker.withState(state);
        records.add(new MetadataRecord.PutBroker(changed));
        sessions.onChange(changed, image.version() + 1, nowNs);
      }
    }
    boolean rebalance =
        config.rebalanceIntervalNs() > 0 && nowNs - rebalancedNs >= config.rebalanceIntervalNs();
    if (rebalance) {
      rebalancedNs = nowNs;
    }
    if (rebalance
        || !records.isEmpty()
        || sessions.hasNews()
        || image.version() != reviewedVersion) {
      sessions.clearNews();
      reviewedVersion = image.version();
      records.addAll(review(records.isEmpty() ? image : image.apply(records), rebalance));
    }
    return Decision.commit(records);
  }

  private List<MetadataRecord> review(ClusterImage image, boolean rebalance) {
    List<MetadataRecord> records = new ArrayList<>();
    int active =
        (int) image.brokers().stream().filter(broker -> image.isActive(broker.id())).count();
    int offsetsReplicas = config.replication().ofOffsets(image, voters.size());
    for (TopicInfo topic : image.topics()) {
      int minReplicas = topic.isInternal() ? Math.min(offsetsReplicas, active) : 0;
      Placement placement = null;
      for (PartitionInfo partition : topic.partitions()) {
        boolean grow = partition.replicas().size() < minReplicas && partition.removing().isEmpty();
        if (!grow
            && !rebalance
            && !partition.isReassigning()
            && elections.isHealthy(image, topic.id(), partition)) {
          continue;
        }
        PartitionChange change = new PartitionChange(topic.id(), partition);
        elections.repair(image, change);
        if (grow) {
          placement = placement == null ? new Placement(image, topic.name()) : placement;
          Reassignments.retarget(change, placement.extend(partition.replicas(), minReplicas));
        }
        Reassignments.finishIfCaughtUp(image, change);
        if (rebalance && change.isElectable(image, change.replicas.getFirst())) {
          change.leader = change.replicas.getFirst();
        }
        records.addAll(change.recordIfChanged());
      }
    }
    return records;
  }
}
