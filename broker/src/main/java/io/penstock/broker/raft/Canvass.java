package io.penstock.broker.raft;

import io.penstock.broker.raft.PeerReply.Testimony;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What the other voters said of the metadata leader, and what follows from it for the one who
 * asked.
 *
 * @param voters how many there are, the asker and the silent included
 */
record Canvass(int askerId, int voters, List<Witness> witnesses) {
  /** A 0.1.0 broker answers with no testimony. */
  record Witness(int id, @Nullable Testimony testimony, long answeredNs) {}

  /** Whether the asker is to stand for election in place of a leader whose process is gone. */
  boolean succeedsTheGone(Testimony own) {
    return witnesses.stream().noneMatch(witness -> isBetterPlaced(witness, own));
  }

  /** The same for a leader that is silent, as it must have been to a majority for this long. */
  boolean succeedsTheSilent(Testimony own, long silenceNs) {
    List<Witness> agreeing =
        witnesses.stream()
            .filter(
                witness -> {
                  Testimony said = witness.testimony();
                  return said != null && said.term() == own.term() && said.silenceNs() >= silenceNs;
                })
            .toList();
    return own.silenceNs() >= silenceNs
        && isMajorityWith(agreeing.size())
        && agreeing.stream().noneMatch(witness -> isBetterPlaced(witness, own));
  }

  /**
   * The latest time from which the leader of a term before the asker's can have counted a lease, or
   * empty if too few voters say. That leader had a majority's confirmation, and any majority that
   * has left its term includes one of those who gave it.
   *
   * @param ownNs when the asker last heard such a leader
   */
  OptionalLong lastLeaseStartNs(long term, long ownNs) {
    long latestNs = ownNs;
    int count = 0;
    for (Witness witness : witnesses) {
      Testimony said = witness.testimony();
      if (said != null && said.term() >= term) {
        long heardNs = witness.answeredNs() - said.earlierSilenceNs();
        latestNs = heardNs - latestNs > 0 ? heardNs : latestNs;
        count++;
      }
    }
    return isMajorityWith(count) ? OptionalLong.of(latestNs) : OptionalLong.empty();
  }

  private boolean isMajorityWith(int others) {
    return others + 1 > voters / 2;
  }

  /** A shorter log would lose the vote, and two that stood at once would split it. */
  private boolean isBetterPlaced(Witness witness, Testimony own) {
    long lastIndex = Objects.requireNonNullElse(witness.testimony(), own).lastIndex();
    return lastIndex == own.lastIndex() ? witness.id() < askerId : lastIndex > own.lastIndex();
  }
}
