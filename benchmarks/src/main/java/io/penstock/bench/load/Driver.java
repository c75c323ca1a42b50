package io.penstock.bench.load;

import java.time.Duration;

/** A messaging system, as far as the workloads need one. Topics have the job's {@link Shape}. */
interface Driver extends AutoCloseable {
  Duration POLL_TIMEOUT = Duration.ofSeconds(1);

  /** What the clients are tuned for. */
  enum Tuning {
    THROUGHPUT,
    LATENCY,
    /** As for throughput, with a {@code transactional.id} and {@code read_committed}. */
    TRANSACTIONS
  }

  /** Sends values, with the key and header that the shape gives them. */
  interface Sender extends AutoCloseable {
    /** The array may be changed as soon as this returns. */
    void send(byte[] value);

    /** Sends, and has the record leave at once. */
    void sendNow(byte[] value);

    /** Waits until every record is acknowledged. */
    void sync();

    default void beginTransaction() {
      throw new UnsupportedOperationException("This system has no transactions");
    }

    default void commitTransaction() {
      throw new UnsupportedOperationException("This system has no transactions");
    }

    @Override
    void close();
  }

  /** Receives from the start of every partition. */
  interface Receiver extends AutoCloseable {
    /** Has {@code check} look at each record that has come, or that comes within the timeout. */
    void poll(Records.Check check, Duration timeout);

    default void poll(Records.Check check) {
      poll(check, POLL_TIMEOUT);
    }

    @Override
    void close();
  }

  /** Makes a topic and returns its name. */
  String createTopic();

  void deleteTopic(String topic);

  Sender sender(String topic, Tuning tuning);

  Receiver receiver(String topic, Tuning tuning);

  @Override
  void close();
}
