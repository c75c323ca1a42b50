package io.penstock.broker.raft;

import io.penstock.broker.controller.Salvage;
import io.penstock.broker.metadata.BrokerInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;

/**
 * Makes a stopped voter the only one of a new {@link Generation}, which begins with the metadata
 * that this voter has. The caller holds the data folder's lock throughout.
 */
public final class QuorumRecovery {
  /**
   * What a recovery would do.
   *
   * @param term with {@code index}, where this voter's Raft log ends; the highest is the newest
   * @param survivors the other brokers, whose logs the partitions will wait for
   */
  public record Plan(
      String clusterId,
      int brokerId,
      long term,
      long index,
      List<Integer> voters,
      List<Integer> lost,
      List<Integer> survivors,
      List<Salvage.Outlook> partitions) {}

  private final Path dir;
  private final Identity identity;
  private final StoredLog log;
  private final Salvage salvage;
  private final List<Integer> lost;

  private QuorumRecovery(
      Path dir, Identity identity, StoredLog log, Set<Integer> lost, boolean fromBackup) {
    this.dir = dir;
    this.identity = identity;
    this.log = log;
    Stream<Integer> lostEarlier =
        log.image().brokers().stream()
            .filter(broker -> broker.isGivenUp() && broker.id() != identity.self().id())
            .map(BrokerInfo::id);
    this.lost = Stream.concat(lost.stream(), lostEarlier).distinct().sorted().toList();
    this.salvage = new Salvage(log.image(), Set.copyOf(this.lost), fromBackup);
  }

  /**
   * Reads a broker's metadata, and changes nothing.
   *
   * @param lost the brokers whose data folders are gone for good
   * @param fromBackup whether all other folders are copies, from whatever times
   * @throws KafkaException if this folder can't recover the cluster, or need not
   */
  public static QuorumRecovery prepare(Path metadataDir, Set<Integer> lost, boolean fromBackup)
      throws IOException {
    Identity identity = Identity.read(metadataDir);
    if (identity == null || !Files.isDirectory(StoredLog.folder(metadataDir, identity.groupId()))) {
      throw new KafkaException(
          metadataDir + " has no copy of the metadata; recover from the folder of a voter");
    }
    if (identity.generation().number() > 0 && identity.isOnlyVoter() && !identity.hasVoted()) {
      throw new KafkaException("This folder has been recovered already; start its broker");
    }
    StoredLog log = StoredLog.read(StoredLog.folder(metadataDir, identity.groupId()));
    if (log.image().version() == 0) {
      throw new KafkaException(metadataDir + " has an empty Raft log; recover from another voter");
    }
    QuorumRecovery recovery = new QuorumRecovery(metadataDir, identity, log, lost, fromBackup);
    recovery.checkLost();
    if (!fromBackup) {
      recovery.checkMajorityIsGone();
    }
    return recovery;
  }

  public Plan plan() {
    int self = identity.self().id();
    return new Plan(
        identity.clusterId().toString(),
        self,
        log.term(),
        log.index(),
        voters(),
        lost,
        brokers().stream().filter(id -> id != self && !lost.contains(id)).toList(),
        salvage.outlooks());
  }

  /**
   * Writes the new group beside the old one, and then names it in the identity. Until that one
   * rename, the folder is a voter of the old group.
   */
  public void execute(Instant now) throws IOException {
    Generation next = identity.generation().next(identity.clusterId(), lost, now);
    new StoredLog(salvage.image(now.getEpochSecond()), log.term(), log.index())
        .write(StoredLog.folder(dir, next.groupId()));
    identity.enter(next, List.of(identity.self()));
  }

  private void checkLost() {
    for (int id : lost) {
      if (id == identity.self().id()) {
        throw new KafkaException(
            "This is the folder of broker " + id + "; name only the brokers that are gone");
      }
      if (!brokers().contains(id)) {
        throw new KafkaException(
            "The cluster has no broker " + id + "; its brokers are " + brokers());
      }
    }
  }

  private void checkMajorityIsGone() {
    List<Integer> left = voters().stream().filter(id -> !lost.contains(id)).toList();
    if (left.size() > voters().size() / 2) {
      throw new KafkaException(
          "Of the voters %s, %s are left and can elect a leader; start them, and replace the others"
              .formatted(voters(), left));
    }
  }

  private List<Integer> voters() {
    return identity.voters().stream().map(Voter::id).sorted().toList();
  }

  private List<Integer> brokers() {
    return Stream.concat(log.image().brokers().stream().map(BrokerInfo::id), voters().stream())
        .distinct()
        .sorted()
        .toList();
  }
}
