package io.penstock.rdma.verbs;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.Reactor;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A domain's calls that can block, and so run on other threads. All that follows from one happens
 * on the host's thread, so every object keeps its one owner.
 */
final class SlowCalls {
  private final Reactor loop;
  private final Set<Call<?>> unsettled = new LinkedHashSet<>();

  SlowCalls(Reactor loop) {
    this.loop = loop;
  }

  /**
   * Starts a call. One of {@code finish} and {@code undo} follows it, and {@code undo} also follows
   * a {@code finish} that throws.
   *
   * @param slow touches nothing that the host's thread may touch meanwhile
   * @param undo must allow for a call that failed, or never ran
   */
  <T> CompletableFuture<T> start(
      Executor executor, Runnable slow, Supplier<T> finish, Runnable undo) {
    Call<T> call = new Call<>(slow, finish, undo);
    unsettled.add(call);
    try {
      executor.execute(call);
    } catch (RejectedExecutionException e) {
      call.cancel();
      call.settle();
    }
    return call.result;
  }

  /** Undoes every call, waiting for those that are inside the device: it must outlast them. */
  void cancelAll() {
    for (Call<?> call : List.copyOf(unsettled)) {
      call.cancel();
      call.settle();
    }
  }

  private final class Call<T> implements Runnable {
    private final CompletableFuture<T> result = new CompletableFuture<>();
    private final Runnable slow;
    private final Supplier<T> finish;
    private final Runnable undo;
    private @Nullable Throwable failure;

    Call(Runnable slow, Supplier<T> finish, Runnable undo) {
      this.slow = slow;
      this.finish = finish;
      this.undo = undo;
    }

    @Override
    public synchronized void run() {
      if (failure == null) {
        try {
          slow.run();
        } catch (RuntimeException | Error e) {
          failure = e;
        }
        loop.post(this::settle);
      }
    }

    synchronized void cancel() {
      failure = new TransportException(Reason.FAILED, "the RDMA domain is being closed");
    }

    /** Also what makes the other thread's writes visible. */
    private synchronized @Nullable Throwable failure() {
      return failure;
    }

    void settle() {
      if (!unsettled.remove(this)) {
        return;
      }
      Throwable cause = failure();
      if (cause == null) {
        try {
          result.complete(finish.get());
          return;
        } catch (RuntimeException e) {
          cause = e;
        }
      }
      undo.run();
      result.completeExceptionally(cause);
    }
  }
}
