package io.penstock.link;

import io.penstock.rdma.Pager;
import io.penstock.rdma.Poller;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.spi.AbstractInterruptibleChannel;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Parker} that brokers on this host can wake too, through their links' pagers. Only {@link
 * #run} is safe from another thread.
 */
public final class PagedParker implements Runnable {
  private static final MethodHandle IS_VIRTUAL = findIsVirtual();

  private final Parker parker = new Parker();

  // Open while a pager or a sleep holds it, so a session that ends leaves no descriptor behind.
  private @Nullable Poller poller;
  private int holders;

  /** The poller, while the thread is in it. */
  private volatile @Nullable Poller polled;

  /** Sleeps for the same signals, to the microsecond, and hears no pager. */
  public Parker unpaged() {
    return parker;
  }

  /** Whether {@link #park} hears pagers. On a virtual thread that would hold up its carrier. */
  public static boolean hearsPagers() {
    try {
      return !(boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
    } catch (Throwable impossible) {
      throw new AssertionError("Thread.isVirtual threw", impossible);
    }
  }

  /** Has a pager end {@link #park} from now on. */
  public void listenTo(Pager pager) {
    Poller held = holdOrOpen();
    try {
      pager.wakes(held, this::letGo);
    } catch (RuntimeException e) {
      letGo();
      throw e;
    }
  }

  /** Signals. */
  @Override
  public void run() {
    // Each side writes its own field and then reads the other's, so at least one sees both.
    parker.run();
    Poller sleepsIn = polled;
    if (sleepsIn != null) {
      sleepsIn.wake();
    }
  }

  /** As {@link Parker#park}, but the timeout may be rounded up to a millisecond. */
  public void park(long timeoutNs) {
    Poller held = timeoutNs > 0 && hearsPagers() ? hold() : null;
    if (held == null) {
      parker.park(timeoutNs);
      return;
    }
    polled = held;
    LockSupport.setCurrentBlocker(this); // For monitors: in C, a sleeping thread counts as running.
    try {
      if (!parker.isSignalled()) {
        new InterruptiblePoll(held).await(timeoutNs);
      }
    } finally {
      LockSupport.setCurrentBlocker(null);
      polled = null;
      letGo();
    }
    parker.park(0); // Takes the signal, and throws for an interrupt.
  }

  private synchronized Poller holdOrOpen() {
    if (poller == null) {
      poller = Poller.open();
    }
    holders++;
    return poller;
  }

  private synchronized @Nullable Poller hold() {
    return poller == null ? null : holdOrOpen();
  }

  private synchronized void letGo() {
    if (--holders == 0 && poller != null) {
      poller.close();
      poller = null;
    }
  }

  private static MethodHandle findIsVirtual() {
    try {
      return MethodHandles.publicLookup()
          .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
    } catch (ReflectiveOperationException beforeJava21) {
      MethodHandle never = MethodHandles.constant(boolean.class, false);
      return MethodHandles.dropArguments(never, 0, Thread.class);
    }
  }

  /** An interrupt ends no call into C, but it does close the channel that its thread is in. */
  private static final class InterruptiblePoll extends AbstractInterruptibleChannel {
    private final Poller poller;

    InterruptiblePoll(Poller poller) {
      this.poller = poller;
    }

    void await(long timeoutNs) {
      begin();
      try {
        poller.poll(timeoutNs);
      } finally {
        try {
          end(true);
        } catch (AsynchronousCloseException interrupted) {
          // The thread's status stays set.
        }
      }
    }

    @Override
    protected void implCloseChannel() {
      poller.wake();
    }
  }
}
