package io.penstock.link.onesided;

import io.penstock.link.network.Failures;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;

/** Sends a read link's requests, and runs what follows from each reply on the link's own thread. */
final class Requests {
  /** On shm each grant is a descriptor that waits in a socket until it is attached. */
  private static final int MAX_OUTSTANDING = 128;

  private final ControlChannel control;
  private final Queue<Runnable> unsent = new ArrayDeque<>();
  private final Queue<Runnable> replies = new ConcurrentLinkedQueue<>();
  private int outstanding;

  Requests(ControlChannel control) {
    this.control = control;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes go to the callbacks.
  <R extends ControlReply> void ask(
      ControlRequest request,
      Class<R> type,
      Consumer<R> onReply,
      Consumer<KafkaException> onFailure) {
    if (outstanding == MAX_OUTSTANDING) {
      unsent.add(() -> ask(request, type, onReply, onFailure));
      return;
    }
    outstanding++;
    control
        .ask(request, type)
        .whenComplete(
            (reply, failure) -> {
              replies.add(
                  failure == null
                      ? () -> onReply.accept(reply)
                      : () -> onFailure.accept(Failures.unwrap(failure)));
              control.wake();
            });
  }

  boolean hasReplies() {
    return !replies.isEmpty();
  }

  void dispatchReplies() {
    for (Runnable reply; (reply = replies.poll()) != null; ) {
      outstanding--;
      Runnable next = unsent.poll();
      if (next != null) {
        next.run();
      }
      reply.run();
    }
  }
}
