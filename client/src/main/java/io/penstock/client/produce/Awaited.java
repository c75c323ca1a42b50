package io.penstock.client.produce;

import io.penstock.link.Parker;

/** What a thread can wait for at the {@link Dispatcher}. */
interface Awaited {
  /** Whether the engine has done its part, so that polling it is of no more use. Under the lock. */
  boolean isReported();

  boolean isDone();

  /** How long it is worth polling for. */
  default long spinNs() {
    return Parker.SPIN_NS;
  }

  /** Returns false at the timeout. */
  boolean sleepUntilDone(long timeoutNs) throws InterruptedException;
}
