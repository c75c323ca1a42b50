package io.penstock.broker.raft;

import java.util.List;
import org.apache.kafka.common.KafkaException;

/** The cluster was recovered, and this broker still belongs to a quorum from before that. */
final class SupersededException extends KafkaException {
  private static final long serialVersionUID = 1;

  private final transient PeerReply successor;
  private final boolean mayRejoin;

  private SupersededException(String message, PeerReply successor, boolean mayRejoin) {
    super(message);
    this.successor = successor;
    this.mayRejoin = mayRejoin;
  }

  /**
   * A broker that was given up may hold records that the cluster has since gone on without.
   * Following would cut some of them, so only an operator lets its logs back in.
   */
  static SupersededException of(Identity identity, PeerReply successor, boolean holdsLogs) {
    Generation next = successor.generation();
    int self = identity.self().id();
    boolean counted = next.countsOn(self, identity.groupId());
    // A folder that already has a vote there is an old copy, which has forgotten its votes.
    boolean isCopy = successor.voters().stream().anyMatch(identity.self()::isSame);
    boolean mayRejoin = !isCopy && (counted || !holdsLogs);
    String message =
        mayRejoin
            ? "The cluster was recovered from a loss of voters; restart broker %d to rejoin it"
            : "The cluster was recovered without broker %d; start it on an empty folder, or see"
                + " 'If a lost broker returns' in docs/disaster.md for the records that it holds";
    return new SupersededException(message.formatted(self), successor, mayRejoin);
  }

  boolean mayRejoin() {
    return mayRejoin;
  }

  Generation generation() {
    return successor.generation();
  }

  List<Voter> voters() {
    return successor.voters();
  }
}
