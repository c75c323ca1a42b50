package io.penstock.stress;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/**
 * Lends fixtures to jcstress's states, of which there are too many to map memory for each. So one
 * ring serves many races in turn, and wraps at every position.
 */
public final class Pool<T> {
  private final Queue<T> idle = new ConcurrentLinkedQueue<>();
  private final Supplier<T> maker;

  public Pool(Supplier<T> maker) {
    this.maker = maker;
  }

  public T take() {
    T fixture = idle.poll();
    return fixture == null ? maker.get() : fixture;
  }

  public void giveBack(T fixture) {
    idle.add(fixture);
  }
}
