package io.penstock.broker.raft;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.raft.Canvass.Witness;
import io.penstock.broker.raft.PeerReply.Testimony;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Voter 2 asks, at time 5,000, in term 7. */
class CanvassTest {
  private static final long SILENCE_NS = 750;
  private static final Testimony OWN = new Testimony(7, 40, 1000, 1000);

  @Test
  void aVoterThatAloneMissesTheLeaderDoesNotStand() {
    assertThat(of(3).succeedsTheSilent(OWN, SILENCE_NS)).isFalse();
    assertThat(of(3, witness(3, 7, 40, 100)).succeedsTheSilent(OWN, SILENCE_NS)).isFalse();
    assertThat(of(3, witness(3, 8, 40, 900)).succeedsTheSilent(OWN, SILENCE_NS)).isFalse();
    assertThat(of(3, new Witness(3, null, 5000)).succeedsTheSilent(OWN, SILENCE_NS)).isFalse();
    assertThat(of(5, witness(3, 7, 40, 900)).succeedsTheSilent(OWN, SILENCE_NS)).isFalse();

    Canvass agreed = of(3, witness(3, 7, 40, 900));
    assertThat(agreed.succeedsTheSilent(OWN, SILENCE_NS)).isTrue();
    assertThat(agreed.succeedsTheSilent(new Testimony(7, 40, 5, 1000), SILENCE_NS)).isFalse();
  }

  @Test
  void theLongestLogStandsAndThenTheLowestId() {
    assertThat(of(3, witness(3, 7, 41, 900)).succeedsTheSilent(OWN, SILENCE_NS)).isFalse();
    assertThat(of(3, witness(3, 7, 41, 0)).succeedsTheGone(OWN)).isFalse();
    assertThat(of(3, witness(1, 7, 40, 0)).succeedsTheGone(OWN)).isFalse();
    assertThat(of(3, new Witness(1, null, 5000)).succeedsTheGone(OWN)).isFalse();
    assertThat(of(3, witness(1, 7, 39, 0)).succeedsTheGone(OWN)).isTrue();
    assertThat(of(3, witness(3, 7, 40, 0)).succeedsTheGone(OWN)).isTrue();
  }

  @Test
  void aLeaseIsDatedByTheLastOfAMajorityThatHasLeftTheOldTerm() {
    assertThat(of(3, witness(3, 7, 40, 200)).lastLeaseStartNs(7, 4000)).hasValue(4800);
    assertThat(of(3, witness(3, 7, 40, 2000)).lastLeaseStartNs(7, 4000)).hasValue(4000);

    assertThat(of(3, witness(3, 6, 40, 2000)).lastLeaseStartNs(7, 4000)).isEmpty();
    assertThat(of(3, new Witness(3, null, 5000)).lastLeaseStartNs(7, 4000)).isEmpty();
    assertThat(of(5, witness(3, 7, 40, 2000)).lastLeaseStartNs(7, 4000)).isEmpty();
  }

  @Test
  void aNewLeadersMessagesDoNotHideWhenTheOldOneSpoke() {
    LeaderMessages messages = new LeaderMessages(10);
    assertThat(messages.lastBeforeNs(6)).isEqualTo(10);
    messages.note(6, 20);
    assertThat(messages.lastBeforeNs(7)).isEqualTo(20);

    messages.note(7, 30);
    messages.note(7, 40);
    assertThat(messages.lastBeforeNs(7)).isEqualTo(20);
    assertThat(messages.lastBeforeNs(8)).isEqualTo(40);

    messages.note(6, 50);
    assertThat(messages.lastNs()).isEqualTo(40);
    assertThat(messages.lastBeforeNs(7)).isEqualTo(50);
    assertThat(messages.lastBeforeNs(8)).isEqualTo(50);
  }

  private static Canvass of(int voters, Witness... witnesses) {
    return new Canvass(2, voters, List.of(witnesses));
  }

  private static Witness witness(int id, long term, long lastIndex, long silenceNs) {
    return new Witness(id, new Testimony(term, lastIndex, silenceNs, silenceNs), 5000);
  }
}
