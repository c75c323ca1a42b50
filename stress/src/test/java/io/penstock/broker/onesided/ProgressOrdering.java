package io.penstock.broker.onesided;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A client goes to sleep on some memory just as the broker changes it. */
@JCStressTest
@Outcome(id = "true", expect = ACCEPTABLE, desc = "Woken")
@Outcome(id = "false", expect = FORBIDDEN, desc = "A lost wake-up")
@State
public class ProgressOrdering {
  private final Progress progress = new Progress();

  @Actor
  public void dataAgent() {
    progress.advanceTo(1);
  }

  @Actor
  public void sessionAgent(Z_Result result) {
    progress.watch(0, () -> result.r1 = true);
  }
}
