package io.penstock.client.produce;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.transaction.Operation;
import io.penstock.client.transaction.Transactor;
import io.penstock.client.write.WriteEngine;
import io.penstock.link.Parker;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** A producer's transactional calls, each of which waits up to {@code max.block.ms}. Any thread. */
public final class ProducerTransactions {
  private record Started(Operation operation, List<Receipt> receipts) implements Awaited {
    @Override
    public boolean isReported() {
      return operation.isDone();
    }

    @Override
    public boolean isDone() {
      return operation.isDone();
    }

    /** A commit is four writes in a row: partitions added, records, decision and markers. */
    @Override
    public long spinNs() {
      return 4 * Parker.SPIN_NS;
    }

    @Override
    public boolean sleepUntilDone(long timeoutNs) throws InterruptedException {
      return operation.sleepUntilDone(timeoutNs);
    }
  }

  private final Dispatcher dispatcher;
  private final @Nullable Transactor transactor;
  private final long maxBlockMs;
  private final LongAdder initNs;
  private final LongAdder beginNs;
  private final LongAdder offsetsNs;
  private final LongAdder commitNs;
  private final LongAdder abortNs;

  public ProducerTransactions(Dispatcher dispatcher, ProducerMetrics metrics) {
    this.dispatcher = dispatcher;
    transactor = dispatcher.<@Nullable Transactor>read(WriteEngine::transactor);
    maxBlockMs = dispatcher.read(engine -> engine.settings().maxBlockMs());
    initNs = metrics.timer("txn-init", "initTransactions");
    beginNs = metrics.timer("txn-begin", "beginTransaction");
    offsetsNs = metrics.timer("txn-send-offsets", "sendOffsetsToTransaction");
    commitNs = metrics.timer("txn-commit", "commitTransaction");
    abortNs = metrics.timer("txn-abort", "abortTransaction");
  }

  public void init() {
    run(initNs, engine -> new Started(usable().init(), List.of()));
  }

  public void begin() {
    long startNs = System.nanoTime();
    dispatcher.locked(() -> usable().begin());
    beginNs.add(System.nanoTime() - startNs);
  }

  public void sendOffsets(
      Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata member) {
    Transactor.checkMember(member);
    var unused = usable();
    if (!offsets.isEmpty()) {
      run(offsetsNs, engine -> new Started(usable().sendOffsets(offsets, member), List.of()));
    }
  }

  public void commit() {
    run(
        commitNs,
        engine -> {
          var started = new Started(usable().commit(), dispatcher.unfinished());
          engine.flush(System.nanoTime());
          return started;
        });
  }

  public void abort() {
    run(abortNs, engine -> new Started(usable().abort(), dispatcher.unfinished()));
  }

  /** A record was refused before it reached a batch. */
  public void onSendFailed(KafkaException cause) {
    if (transactor != null) {
      dispatcher.locked(() -> transactor.onSendFailed(cause));
      dispatcher.wake();
    }
  }

  private Transactor usable() {
    Transactor present = Transactor.require(transactor);
    dispatcher.checkOpen();
    return present;
  }

  private void run(LongAdder spentNs, Function<WriteEngine, Started> start) {
    var unused = usable();
    if (dispatcher.isInCallback()) {
      throw new KafkaException("A callback cannot wait for a transaction: it would deadlock");
    }
    long startNs = System.nanoTime();
    long maxBlockNs = MILLISECONDS.toNanos(maxBlockMs);
    Started started = dispatcher.start(start);
    try {
      boolean done = dispatcher.await(started, maxBlockNs);
      // As in Kafka, a transaction's callbacks have run by the time that it is seen to end.
      if (done && started.operation().hasSucceeded()) {
        for (Receipt receipt : started.receipts()) {
          done &= receipt.await(maxBlockNs - (System.nanoTime() - startNs));
        }
      }
      if (!done) {
        throw dispatcher.read(
            engine -> Transactor.require(transactor).timedOut(started.operation(), maxBlockMs));
      }
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
    started.operation().collect();
    spentNs.add(System.nanoTime() - startNs);
  }
}
