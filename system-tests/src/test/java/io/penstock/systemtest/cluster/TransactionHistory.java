package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** What producers were told of their transactions, and what readers were given. For any thread. */
final class TransactionHistory {
  /** A writer numbers its transactions in the order it begins them, and never repeats one. */
  record TransactionId(String writer, long number) {}

  /** The name of one record, which is sent once. */
  record WriteId(TransactionId transaction, int index) {
    static WriteId parse(String text) {
      String[] fields = text.split("/", -1);
      var transaction = new TransactionId(fields[0], Long.parseLong(fields[1]));
      return new WriteId(transaction, Integer.parseInt(fields[2]));
    }

    @Override
    public String toString() {
      return transaction.writer() + "/" + transaction.number() + "/" + index;
    }
  }

  /** A record's value. An output names the input that it was made from. */
  record Write(WriteId id, Optional<WriteId> input) {
    static Write parse(byte[] value) {
      String[] ids = new String(value, UTF_8).split(" ", -1);
      return new Write(
          WriteId.parse(ids[0]),
          ids.length == 1 ? Optional.empty() : Optional.of(WriteId.parse(ids[1])));
    }

    byte[] toBytes() {
      return toString().getBytes(UTF_8);
    }

    @Override
    public String toString() {
      return id + input.map(name -> " " + name).orElse("");
    }
  }

  enum Outcome {
    COMMITTED,
    /** Aborted, refused, or never asked to commit. */
    ABORTED,
    /** Asked to commit, with no answer. */
    IN_DOUBT
  }

  record Transaction(int writes, Outcome outcome) {}

  record Delivery(long offset, Write write) {
    static Delivery of(ConsumerRecord<byte[], byte[]> record) {
      return new Delivery(record.offset(), Write.parse(record.value()));
    }
  }

  /** All that a {@code read_committed} reader got between two offsets, the second excluded. */
  record Reading(
      String reader, TopicPartition partition, long from, long to, List<Delivery> deliveries) {}

  final Map<TransactionId, Transaction> transactions = new ConcurrentHashMap<>();
  final Queue<Reading> readings = new ConcurrentLinkedQueue<>();
}
