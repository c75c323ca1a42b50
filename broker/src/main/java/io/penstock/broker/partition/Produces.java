package io.penstock.broker.partition;

import io.penstock.protocol.record.BatchValidator;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A produce from any thread: the caller pays for the validation, and the agent only appends. */
final class Produces {
  private static final ThreadLocal<BatchValidator> VALIDATOR =
      ThreadLocal.withInitial(BatchValidator::new);

  private Produces() {}

  static CompletableFuture<Receipt> submit(
      Partition partition,
      Shared shared,
      ByteBuffer batch,
      int leaderEpoch,
      Acks acks,
      long timeoutMs) {
    long nowMs = System.currentTimeMillis();
    TopicRules rules = partition.rules();
    ByteBuffer stored;
    try {
      VALIDATOR.get().validate(batch, batch.position(), batch.remaining(), rules.batch(), nowMs);
      stored = Objects.requireNonNullElse(rules.recode(batch, batch.position()), batch);
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
    long timeoutNs = TimeUnit.MILLISECONDS.toNanos(Math.clamp(timeoutMs, 0, Integer.MAX_VALUE));
    CompletableFuture<Receipt> result = new CompletableFuture<>();
    shared.onAgent(
        result,
        () -> {
          Term term = partition.requireTerm(leaderEpoch);
          term.pending(acks).requireRoom();
          Receipt receipt = new Receipt();
          term.append(stored, stored.position(), acks, nowMs, receipt);
          term.pending(acks).add(receipt, result, shared.agent().nowNs() + timeoutNs);
        });
    return result;
  }
}
