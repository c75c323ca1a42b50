package io.penstock.broker.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.metadata.ProducerIdAllocator;
import io.penstock.broker.metadata.ProducerIdBlock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.protocol.Errors;

/** Fresh producer ids, from a block that the cluster reserved for this broker. */
final class ProducerIds {
  /** The error that every client answers by trying again. */
  static final Errors NONE_IN_HAND = Errors.COORDINATOR_LOAD_IN_PROGRESS;

  private final ProducerIdAllocator metadata;
  private long nextId;
  private long endId;
  private CompletableFuture<?> refill = completedFuture(true);

  ProducerIds(ProducerIdAllocator metadata) {
    this.metadata = metadata;
  }

  synchronized CompletableFuture<Long> take() {
    return nextId < endId ? completedFuture(nextId++) : whenInHand().thenCompose(_ -> take());
  }

  /** For a caller that cannot wait. With no id in hand, it sends for more and throws. */
  synchronized long takeNow() {
    var _ = whenInHand();
    if (nextId == endId) {
      throw NONE_IN_HAND.exception();
    }
    return nextId++;
  }

  synchronized CompletableFuture<?> whenInHand() {
    if (nextId < endId) {
      return completedFuture(true);
    }
    if (refill.isDone()) {
      // Metadata can be rolled back. With an id that a log remembers, a new producer's first batch
      // would be acknowledged as a duplicate and not stored. So ids also keep up with the clock.
      long nowUs = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis());
      refill = metadata.allocateProducerIds(nowUs).thenAccept(this::useBlock);
    }
    return refill;
  }

  private synchronized void useBlock(ProducerIdBlock block) {
    nextId = block.first();
    endId = block.first() + block.count();
  }
}
