package io.penstock.systemtest.cluster;

import io.penstock.systemtest.cluster.TransactionHistory.Outcome;
import io.penstock.systemtest.cluster.TransactionHistory.Transaction;
import io.penstock.systemtest.cluster.TransactionHistory.TransactionId;
import io.penstock.systemtest.cluster.TransactionHistory.Write;
import io.penstock.systemtest.cluster.TransactionHistory.WriteId;
import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;

/**
 * One transactional id, whose transactions end in every way that an application's do. No fault
 * lasts as long as a timeout, so any failure that it did not ask for is thrown, but for a
 * rebalance. One thread uses it.
 */
final class FickleProducer implements AutoCloseable {
  /** A record to write, and the input that it is made from. */
  record Order(TopicPartition partition, Optional<WriteId> input) {}

  private enum Ending {
    COMMIT(80),
    ABORT(6),
    /** Batches may still be on their way when the markers are written. */
    ABORT_AT_ONCE(6),
    CRASH(2),
    CRASH_WHILE_COMMITTING(4),
    /** The producer asks to commit after its successor has started. */
    ZOMBIE(2);

    final int percent;

    Ending(int percent) {
      this.percent = percent;
    }
  }

  private static final int LONGEST_CRASH_DELAY_NS = 3_000_000;

  private final String id;
  private final ClientKind kind;
  private final Map<String, Object> settings;
  private final TransactionHistory history;
  private final Random random;
  private Producer<byte[], byte[]> producer;
  private long begun;

  FickleProducer(
      String id, ClientKind kind, Map<String, Object> settings, TransactionHistory history) {
    this.id = id;
    this.kind = kind;
    this.settings = new HashMap<>(settings);
    this.history = history;
    this.random = new Random(Saboteur.SEED + id.hashCode());
    this.settings.put("transactional.id", id);
    this.settings.put("max.block.ms", Machine.patience().toMillis());
    this.settings.putIfAbsent("transaction.timeout.ms", (int) Machine.patience().toMillis());
    producer = startProducer();
  }

  /** Runs a transaction. When this returns, it is decided, though perhaps not known how. */
  Outcome transact(List<Order> orders, Consumer<Producer<?, ?>> sendOffsets) {
    TransactionId transaction = begin(orders);
    Outcome outcome;
    try {
      sendOffsets.accept(producer);
      outcome = end(anyEnding());
    } catch (CommitFailedException rebalanced) {
      producer.abortTransaction();
      outcome = Outcome.ABORTED;
    }
    history.transactions.put(transaction, new Transaction(orders.size(), outcome));
    return outcome;
  }

  /** Leaves a transaction open, for its coordinator to abort. */
  void abandon(List<Order> orders) {
    history.transactions.put(
        new TransactionId(id, begun), new Transaction(orders.size(), Outcome.ABORTED));
    try {
      begin(orders);
      producer.flush();
    } catch (KafkaException expected) {
      // It has timed out already.
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }

  private TransactionId begin(List<Order> orders) {
    TransactionId transaction = new TransactionId(id, begun++);
    producer.beginTransaction();
    for (int index = 0; index < orders.size(); index++) {
      Order order = orders.get(index);
      TopicPartition to = order.partition();
      byte[] value = new Write(new WriteId(transaction, index), order.input()).toBytes();
      var _ = producer.send(new ProducerRecord<>(to.topic(), to.partition(), null, value));
    }
    return transaction;
  }

  private Outcome end(Ending ending) {
    if (ending != Ending.COMMIT && ending != Ending.ABORT_AT_ONCE) {
      producer.flush();
    }
    return switch (ending) {
      case COMMIT -> {
        producer.commitTransaction();
        yield Outcome.COMMITTED;
      }
      case ABORT, ABORT_AT_ONCE -> {
        producer.abortTransaction();
        yield Outcome.ABORTED;
      }
      case CRASH -> {
        crash();
        yield Outcome.ABORTED;
      }
      case CRASH_WHILE_COMMITTING -> {
        Outcome outcome = commitWithoutWaiting();
        LockSupport.parkNanos(random.nextInt(LONGEST_CRASH_DELAY_NS));
        crash();
        yield outcome;
      }
      case ZOMBIE -> {
        commitAsZombie();
        yield Outcome.ABORTED;
      }
    };
  }

  private Outcome commitWithoutWaiting() {
    Thread.currentThread().interrupt();
    try {
      producer.commitTransaction();
      return Outcome.COMMITTED;
    } catch (InterruptException unanswered) {
      return Outcome.IN_DOUBT;
    } finally {
      Thread.interrupted();
    }
  }

  private void commitAsZombie() {
    Producer<byte[], byte[]> zombie = producer;
    producer = startProducer();
    try {
      zombie.commitTransaction();
      throw new AssertionError("A producer of " + id + " committed after its successor started");
    } catch (KafkaException expected) {
      // It was fenced.
    } finally {
      zombie.close(Duration.ZERO);
    }
  }

  private void crash() {
    close();
    producer = startProducer();
  }

  private Producer<byte[], byte[]> startProducer() {
    // A compressed batch takes another way through the broker.
    settings.put("compression.type", random.nextBoolean() ? "gzip" : "none");
    Producer<byte[], byte[]> started = kind.producer(settings);
    started.initTransactions();
    return started;
  }

  private Ending anyEnding() {
    int draw = random.nextInt(100);
    for (Ending ending : Ending.values()) {
      draw -= ending.percent;
      if (draw < 0) {
        return ending;
      }
    }
    throw new AssertionError("The shares add up to less than 100");
  }
}
