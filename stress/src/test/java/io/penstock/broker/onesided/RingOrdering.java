package io.penstock.broker.onesided;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.penstock.protocol.ring.Ack;
import io.penstock.stress.Pool;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** A ring's client against its broker. Results are those of {@link RacedRing#receive}. */
public final class RingOrdering {
  private static final Pool<RacedRing> RINGS = new Pool<>(RacedRing::new);

  private RingOrdering() {}

  /** The count never arrives before the bytes that it announces. */
  @JCStressTest
  @Outcome(
      id = {"1, 0", "0, 1"},
      expect = ACCEPTABLE,
      desc = "Read whole, now or later")
  @Outcome(expect = FORBIDDEN, desc = "Read too early, twice or never")
  @State
  public static class Publish {
    private final RacedRing ring = RINGS.take();

    @Actor
    public void client() {
      ring.send();
    }

    @Actor
    public void broker(II_Result result) {
      result.r1 = ring.receive();
    }

    @Arbiter
    public void afterwards(II_Result result) {
      result.r2 = ring.receive();
      RINGS.giveBack(ring);
    }
  }

  /** The ring is full, and the client overwrites a message as soon as it hears that it may. */
  @JCStressTest
  @Outcome(id = "1, 0", expect = ACCEPTABLE, desc = "No room yet")
  @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "Both whole")
  @Outcome(expect = FORBIDDEN, desc = "Overwritten while it was being copied")
  @State
  public static class Wrap {
    private static final int TRIES = 8;

    private final RacedRing ring = RINGS.take();

    public Wrap() {
      ring.send();
    }

    @Actor
    public void client() {
      for (int tries = 0; tries < TRIES && !ring.send(); tries++) {}
    }

    @Actor
    public void broker(II_Result result) {
      result.r1 = ring.receive();
    }

    @Arbiter
    public void afterwards(II_Result result) {
      result.r2 = ring.receive();
      RINGS.giveBack(ring);
    }
  }

  /** The broker goes to sleep while the client publishes. Desks have the same flag. */
  @JCStressTest
  @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "Asleep, and woken")
  @Outcome(id = "false, .*", expect = ACCEPTABLE, desc = "It saw the message, and stayed awake")
  @Outcome(id = "true, false", expect = FORBIDDEN, desc = "A lost wake-up")
  @State
  public static class Doorbell {
    private final RacedRing ring = RINGS.take();

    public Doorbell() {
      ring.receive(); // Takes the flag down.
      ring.page.hasRung();
    }

    @Actor
    public void client() {
      ring.send();
    }

    @Actor
    public void broker(ZZ_Result result) {
      result.r1 = ring.intake.sleep() == ring.reader.tail();
    }

    @Arbiter
    public void afterwards(ZZ_Result result) {
      result.r2 = ring.page.hasRung();
      ring.receive();
      RINGS.giveBack(ring);
    }
  }

  /** An acknowledgement takes the place of one from the lap before. */
  @JCStressTest
  @Outcome(
      id = {"1, 0", "0, 1"},
      expect = ACCEPTABLE,
      desc = "Read whole, now or later")
  @Outcome(expect = FORBIDDEN, desc = "Torn, stale, or lost")
  @State
  public static class Acknowledge {
    private final RacedRing ring = RINGS.take();
    private final long offset = ring.feedback.answered();
    private final Ack ack = new Ack();

    @Actor
    public void broker() {
      ring.feedback.answerStored(offset, -offset);
    }

    @Actor
    public void client(II_Result result) {
      result.r1 = take();
    }

    @Arbiter
    public void afterwards(II_Result result) {
      result.r2 = take();
      RINGS.giveBack(ring);
    }

    private int take() {
      if (!ring.client.takeAck(ack)) {
        return RacedRing.NONE;
      }
      boolean whole = ack.baseOffset() == offset && ack.appendTimeMs() == -offset;
      return whole ? RacedRing.WHOLE : RacedRing.WRONG;
    }
  }
}
