package io.penstock.broker.share;

import io.penstock.broker.share.SimQueue.Sabotage;
import io.penstock.broker.share.state.ShareRules;
import io.penstock.broker.share.state.ShareState;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.CoordinatorNotAvailableException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.KafkaStorageException;

/** One leader's term in a {@link SimQueue}. Its calls and their answers may be late or lost. */
final class SimSite implements Site {
  final SharePartition share = new SharePartition(this);
  boolean serving = true;
  boolean ended;

  private final SimQueue world;
  private final int leaderEpoch;
  private boolean reminded;

  SimSite(SimQueue world, int leaderEpoch) {
    this.world = world;
    this.leaderEpoch = leaderEpoch;
  }

  @Override
  public ShareRules rules() {
    return world.rules;
  }

  @Override
  public long nowNs() {
    return world.nowMs * (world.sabotage == Sabotage.LOCKS_END_EARLY ? 2_000_000 : 1_000_000);
  }

  @Override
  public boolean isServing() {
    return serving;
  }

  @Override
  public long logStartOffset() {
    return world.log.startOffset;
  }

  @Override
  public long limitOffset(boolean readCommitted) {
    return world.log.limit(readCommitted);
  }

  @Override
  public long generation() {
    return world.log.generation;
  }

  @Override
  public void read(Consumer<ShareState> then, Consumer<ApiException> otherwise) {
    call(
        () -> {
          world.storeEpoch = Math.max(world.storeEpoch, leaderEpoch);
          ShareState state = world.stored();
          return () -> then.accept(state);
        },
        otherwise);
  }

  @Override
  public void write(ShareState progress, Runnable then, Consumer<ApiException> otherwise) {
    world.writes++;
    if (world.sabotage == Sabotage.WRITES_ARE_CONFIRMED_EARLY) {
      later(then);
    }
    call(
        () -> {
          world.store(progress);
          return world.sabotage == Sabotage.WRITES_ARE_CONFIRMED_EARLY ? () -> {} : then;
        },
        otherwise);
  }

  @Override
  public void findStart(Consumer<Long> then, Consumer<ApiException> otherwise) {
    long latest = world.log.watermark;
    world.soon(() -> then.accept(latest));
  }

  @Override
  public void scan(
      long fromOffset,
      boolean readCommitted,
      Consumer<List<StoredBatch>> then,
      Consumer<ApiException> otherwise) {
    world.scans++;
    if (world.fault(0.03)) {
      world.soon(() -> otherwise.accept(new KafkaStorageException()));
      return;
    }
    boolean seesAborts = readCommitted && world.sabotage != Sabotage.SCANS_MISS_ABORTS;
    List<StoredBatch> all =
        world.log.scan(fromOffset, limitOffset(readCommitted), seesAborts, world.upTo(20));
    boolean skips = world.sabotage == Sabotage.SCANS_MISS_A_BATCH && all.size() > 1;
    world.soon(() -> then.accept(skips ? all.subList(1, all.size()) : all));
  }

  @Override
  public void writeLetters(
      List<DeadRecords> dead, Consumer<Long> then, Consumer<ApiException> otherwise) {
    if (world.fault(0.2)) {
      boolean hides = world.sabotage == Sabotage.LOST_LETTERS_COUNT;
      world.soon(
          hides
              ? () -> then.accept(dead.getLast().nextOffset())
              : () -> otherwise.accept(new KafkaStorageException()));
      return;
    }
    List<Long> offsets =
        dead.stream()
            .flatMap(range -> LongStream.range(range.firstOffset(), range.nextOffset()).boxed())
            .limit(world.upTo(30))
            .toList();
    world.letters.addAll(offsets);
    world.soon(() -> then.accept(offsets.getLast() + 1));
  }

  @Override
  public void later(Runnable task) {
    world.after(0, task);
  }

  @Override
  public void remind() {
    if (!reminded) {
      reminded = true;
      world.after(
          100,
          () -> {
            reminded = false;
            share.onTick();
          });
    }
  }

  @Override
  public void onEnded() {
    ended = true;
  }

  /** Work at the store, which yields its answer. */
  private interface Call {
    Runnable run();
  }

  /** After a time-out the call may yet take effect, even after later ones. */
  private void call(Call call, Consumer<ApiException> otherwise) {
    boolean timesOut = world.fault(0.05);
    if (timesOut) {
      world.soon(() -> otherwise.accept(new CoordinatorNotAvailableException("No answer")));
      if (world.random.nextBoolean()) {
        return;
      }
    }
    world.after(
        world.fault(0.05) ? world.upTo(1500) : world.upTo(3),
        () -> {
          boolean fenced =
              leaderEpoch < world.storeEpoch && world.sabotage != Sabotage.OLD_LEADERS_MAY_WRITE;
          Runnable answer =
              fenced ? () -> otherwise.accept(new FencedLeaderEpochException("Old")) : call.run();
          if (!timesOut) {
            world.soon(answer);
          }
        });
  }
}
