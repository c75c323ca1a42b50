package io.penstock.broker.share;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/** One seat's worker in a {@link SimQueue}. It may dawdle, freeze, die or talk nonsense. */
final class SimWorker implements Worker {
  private static final List<Verdict> VERDICTS =
      List.of(
          Verdict.ACCEPT,
          Verdict.ACCEPT,
          Verdict.ACCEPT,
          Verdict.RELEASE,
          Verdict.RELEASE,
          Verdict.REJECT,
          Verdict.RENEW,
          Verdict.UNSEEN);

  /** What a call of {@link Seat#answer} said. Only a lock in its time is sure to be honoured. */
  private record Said(long ticket, List<Long> done, List<Long> rejected, boolean mustBeTaken) {}

  final SimSite site;

  /** When the lock of each record that it believes it holds will end. */
  final NavigableMap<Long, Long> held = new TreeMap<>();

  boolean gone;

  private final SimQueue world;
  private final Seat seat;
  private final boolean limitsRecords;
  private final int maxBytes;
  private final int maxRuns;
  private final Queue<Said> unconfirmed = new ArrayDeque<>();
  private int room;
  private long tickets;

  SimWorker(SimQueue world, SimSite site) {
    this.world = world;
    this.site = site;
    limitsRecords = world.random.nextBoolean();
    maxBytes = world.upTo(3000);
    maxRuns = world.upTo(4);
    seat = site.share.take(this);
    world.soon(this::act);
  }

  boolean awaitsConfirmation() {
    return !unconfirmed.isEmpty();
  }

  @Override
  public int room() {
    return room;
  }

  @Override
  public boolean limitsRecords() {
    return limitsRecords;
  }

  @Override
  public int maxBytes() {
    return maxBytes;
  }

  @Override
  public int maxRuns() {
    return maxRuns;
  }

  @Override
  public boolean isAwake() {
    return limitsRecords;
  }

  @Override
  public void onDeal(Deal deal) {
    assertThat(gone).as("a deal to a seat that has ended").isFalse();
    assertThat(deal.runCount()).isBetween(1, maxRuns);
    assertThat(deal.records()).isBetween(1, limitsRecords ? room : Integer.MAX_VALUE);
    world.onDeal(this, deal, maxBytes);
    room = Math.max(0, room - deal.records());
    if (world.random.nextInt(10) == 0) {
      answerSome();
    }
  }

  @Override
  public void onConfirmed(long ticket, @Nullable ApiException error) {
    Said said = unconfirmed.remove();
    assertThat(ticket).as("the order of confirmations").isEqualTo(said.ticket());
    if (error == null) {
      world.confirmed.addAll(said.done());
      if (said.mustBeTaken()) {
        world.owedLetters.addAll(said.rejected());
      }
    } else if (error instanceof InvalidRecordStateException
        || error instanceof InvalidRequestException) {
      assertThat(said.mustBeTaken()).as("a refusal of a sound answer: %s", error).isFalse();
    } else {
      world.unknownOutcomes++;
    }
  }

  @Override
  public void onEnded(ApiException cause) {
    gone = true;
    held.clear();
  }

  private void act() {
    if (gone) {
      return;
    } else if (world.fault(0.01)) {
      gone = true;
      held.clear();
      seat.leave();
      return;
    } else if (world.fault(0.03)) {
      talkNonsense();
    }
    answerSome();
    if (held.size() < 20) {
      room = world.upTo(30);
      seat.ask();
    }
    world.after(world.fault(0.02) ? world.upTo(3000) : world.upTo(20), this::act);
  }

  private void answerSome() {
    var answers = new Answers();
    List<Long> done = new ArrayList<>();
    List<Long> rejected = new ArrayList<>();
    boolean inTime = true;
    for (Long first = held.ceilingKey(0L); first != null; ) {
      long last = first;
      for (int more = world.upTo(10); more > 1 && held.containsKey(last + 1); more--) {
        last++;
      }
      Verdict verdict =
          world.healed ? Verdict.ACCEPT : VERDICTS.get(world.random.nextInt(VERDICTS.size()));
      if (world.healed || world.random.nextInt(4) > 0) {
        answers.add(first, last, verdict);
        for (long offset = first; offset <= last; offset++) {
          long deadlineMs = held.getOrDefault(offset, 0L);
          inTime &= deadlineMs > world.nowMs;
          if (verdict == Verdict.ACCEPT || verdict == Verdict.REJECT) {
            done.add(offset);
          }
          if (verdict == Verdict.REJECT) {
            rejected.add(offset);
          }
        }
      }
      first = held.higherKey(last);
    }
    if (answers.size() > 0) {
      send(answers, new Said(tickets++, done, rejected, inTime));
    }
  }

  private void send(Answers answers, Said said) {
    for (int i = 0; i < answers.size(); i++) {
      var range = held.subMap(answers.firstOffset(i), true, answers.lastOffset(i), true);
      if (answers.verdict(i) == Verdict.RENEW && said.mustBeTaken()) {
        range.replaceAll((_, _) -> world.nowMs + world.rules.lockDurationMs());
      } else {
        range.clear();
      }
    }
    world.answered.addAll(said.done());
    unconfirmed.add(said);
    seat.answer(answers, said.ticket());
  }

  /** Accepts what another holds, or what nobody has had yet. Neither may have any effect. */
  private void talkNonsense() {
    long offset = world.random.nextLong(world.log.endOffset + 10);
    if (!world.wasDealtTo(this, offset)) {
      var said = new Said(tickets++, List.of(), List.of(), false);
      unconfirmed.add(said);
      seat.answer(new Answers().add(offset, offset, Verdict.ACCEPT), said.ticket());
    }
  }
}
