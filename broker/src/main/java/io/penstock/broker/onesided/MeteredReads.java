package io.penstock.broker.onesided;

import io.penstock.broker.network.Connection;
import io.penstock.broker.quota.Alarm;
import io.penstock.broker.quota.Allowance;
import io.penstock.protocol.control.ControlReply.Window;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntFunction;

/**
 * Answers a session's requests for windows one at a time, as fast as its quota allows. The limit on
 * a connection's control requests bounds the queue. The session agent only.
 */
final class MeteredReads {
  private static final int MIN_WINDOW_BYTES = 64;

  private record Ask(
      IntFunction<CompletableFuture<Window>> grant, CompletableFuture<Window> reply) {}

  private final Allowance allowance;
  private final Executor agent;
  private final Alarm alarm;
  private final Queue<Ask> asks = new ArrayDeque<>();
  private boolean granting;

  MeteredReads(Connection connection, Allowance allowance, Executor agent) {
    this.allowance = allowance;
    this.agent = agent;
    alarm = new Alarm(connection.eventLoop(), this::wake);
  }

  boolean isLimited() {
    return allowance.isLimited();
  }

  /** In its turn, {@code grant} is told how many bytes the window may have. */
  CompletableFuture<Window> inTurn(IntFunction<CompletableFuture<Window>> grant) {
    var ask = new Ask(grant, new CompletableFuture<>());
    asks.add(ask);
    grantNext();
    return ask.reply();
  }

  void close() {
    asks.clear();
  }

  private void grantNext() {
    if (granting || asks.isEmpty() || alarm.waitsFor(allowance, System.nanoTime())) {
      return;
    }
    // Shared, or the last of many partitions would be answered after its request has timed out.
    int mostBytes = Math.max(MIN_WINDOW_BYTES, allowance.sliceBytes() / asks.size());
    Ask ask = asks.remove();
    granting = true;
    var _ =
        CompletableFuture.completedFuture(mostBytes)
            .thenCompose(ask.grant()::apply)
            .whenCompleteAsync(
                (window, failure) -> {
                  granting = false;
                  if (failure == null) {
                    allowance.spend(window.lengthBytes(), System.nanoTime());
                    ask.reply().complete(window);
                  } else {
                    ask.reply().completeExceptionally(failure);
                  }
                  grantNext();
                },
                agent);
  }

  private void wake() {
    try {
      agent.execute(this::grantNext);
    } catch (RejectedExecutionException _) {
      // The agent ends every session as it stops.
    }
  }
}
