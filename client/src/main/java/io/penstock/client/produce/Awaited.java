package io.penstock.client.produce;

/** What a thread can wait for at the {@link Dispatcher}. */
interface Awaited {
  /** Whether the engine has done its part, so that polling it is of no more use. Under the lock. */
  boolean isReported();

  boolean isDone();

  /** Returns false at the timeout. */
  boolean sleepUntilDone(long timeoutNs) throws InterruptedException;
}
