package io.penstock.client.consumer;

import java.util.ConcurrentModificationException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Refuses a second thread while one is inside the consumer. Callbacks may enter again. */
public final class ThreadGuard {
  private final AtomicReference<@Nullable Thread> owner = new AtomicReference<>();
  private final String className;
  private int depth;

  public ThreadGuard(String className) {
    this.className = className;
  }

  public void enter() {
    Thread current = Thread.currentThread();
    Thread other = owner.compareAndExchange(null, current);
    if (other != null && !other.equals(current)) {
      throw new ConcurrentModificationException(
          "%s is not safe for multi-threaded access: %s called it while %s was inside"
              .formatted(className, current.getName(), other.getName()));
    }
    depth++;
  }

  public void leave() {
    if (--depth == 0) {
      owner.setRelease(null);
    }
  }
}
