package io.penstock.broker.partition;

import io.penstock.storage.Origin;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One batch on its way through a {@link Pipeline}, and then where it went. A subclass says how the
 * answer leaves. Once answered, it may be used for another batch.
 */
public abstract class Produce {
  private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

  ByteBuffer batch = NO_BYTES;
  int position;
  int lengthBytes;
  int leaderEpoch;
  Acks acks = Acks.ALL;
  long timeoutNs;

  Origin origin = Origin.CLIENT;

  // What a client says of a transactional batch.
  @Nullable String transactionalId;
  boolean addsPartition;

  /** What a coordinator has for a transactional batch of its own. */
  @Nullable Verification verification;

  /** The broker's clock when the batch was validated. */
  long validatedMs;

  long deadlineNs;

  /** Runs once the batch can no longer be overtaken. */
  @Nullable Runnable onTurnOver;

  long baseOffset;
  long endOffset;
  long appendTimeMs;
  long logStartOffset;

  /**
   * Names the batch, which is changed in place. The sender must no longer be able to write to it.
   *
   * @param leaderEpoch in which the sender believes this broker leads, or {@link
   *     Partition#ANY_EPOCH}
   * @param timeoutMs how long to wait for replicas or the disk
   */
  public final void set(
      ByteBuffer batch, int position, int lengthBytes, int leaderEpoch, Acks acks, long timeoutMs) {
    this.batch = batch;
    this.position = position;
    this.lengthBytes = lengthBytes;
    this.leaderEpoch = leaderEpoch;
    this.acks = acks;
    timeoutNs = TimeUnit.MILLISECONDS.toNanos(Math.clamp(timeoutMs, 0, Integer.MAX_VALUE));
  }

  /**
   * Names the transaction that the batch belongs to, if it is transactional.
   *
   * @param addsPartition whether the broker is to add the partition to it, as in KIP-890
   */
  public final void setTransaction(@Nullable String transactionalId, boolean addsPartition) {
    this.transactionalId = transactionalId;
    this.addsPartition = addsPartition;
  }

  /** The batch's bytes are no longer needed. Called once, before the answer, on any thread. */
  protected void onConsumed() {}

  /**
   * Takes the answer, once. It runs on any thread, and must not block.
   *
   * @param failure null if the batch is acknowledged. If it had been appended, it may yet survive.
   */
  protected abstract void onAnswer(@Nullable RuntimeException failure);

  /** The offset of the first record; for a duplicate, where the original is. */
  public final long baseOffset() {
    return baseOffset;
  }

  /** The offset after the last record. */
  public final long endOffset() {
    return endOffset;
  }

  /** The time the broker stamped on the batch, or -1 if the topic keeps the producer's. */
  public final long appendTimeMs() {
    return appendTimeMs;
  }

  public final long logStartOffset() {
    return logStartOffset;
  }

  /** The batch is in the log, or never will be. */
  final void consume() {
    batch = NO_BYTES;
    if (onTurnOver != null) {
      onTurnOver.run();
      onTurnOver = null;
    }
    onConsumed();
  }

  final void refuse(RuntimeException failure) {
    consume();
    onAnswer(failure);
  }

  /** A produce whose answer completes a future. The buffer is in use until then. */
  public static final class Awaited extends Produce {
    private final CompletableFuture<Produce> answer = new CompletableFuture<>();

    /** For the batch between a buffer's position and its limit. */
    public Awaited(ByteBuffer batch, int leaderEpoch, Acks acks, long timeoutMs) {
      set(batch, batch.position(), batch.remaining(), leaderEpoch, acks, timeoutMs);
    }

    public CompletableFuture<Produce> answer() {
      return answer;
    }

    @Override
    protected void onAnswer(@Nullable RuntimeException failure) {
      if (failure == null) {
        answer.complete(this);
      } else {
        answer.completeExceptionally(failure);
      }
    }
  }
}
