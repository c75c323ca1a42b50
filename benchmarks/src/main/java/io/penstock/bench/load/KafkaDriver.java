package io.penstock.bench.load;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Drives Kafka's {@code Producer} and {@code Consumer} interfaces, whoever implements them. */
final class KafkaDriver extends BrokerDriver {

  KafkaDriver(Job job) {
    super(job);
  }

  @Override
  public Sender sender(String topic, Tuning tuning) {
    Producer<byte[], byte[]> producer = KafkaClients.producer(job, tuning);
    if (tuning == Tuning.TRANSACTIONS) {
      producer.initTransactions();
    }
    var failure = new AtomicReference<@Nullable Exception>();
    Callback onAnswer =
        (sent, exception) -> {
          if (exception != null) {
            failure.set(exception);
          }
        };
    boolean everyday = job.shape().isEveryday();
    return new Sender() {
      @Override
      @SuppressWarnings("FutureReturnValueIgnored") // The callback hears the same.
      public void send(byte[] value) {
        producer.send(
            everyday ? everydayRecord(topic, value) : new ProducerRecord<>(topic, 0, null, value),
            onAnswer);
      }

      @Override
      public void sendNow(byte[] value) {
        send(value);
      }

      @Override
      public void sync() {
        producer.flush();
        if (failure.get() != null) {
          throw new IllegalStateException("A record was refused", failure.get());
        }
      }

      @Override
      public void beginTransaction() {
        producer.beginTransaction();
      }

      @Override
      public void commitTransaction() {
        producer.commitTransaction();
      }

      @Override
      public void close() {
        producer.close();
      }
    };
  }

  @Override
  public Receiver receiver(String topic, Tuning tuning) {
    Consumer<byte[], byte[]> consumer = KafkaClients.consumer(job, tuning);
    List<TopicPartition> partitions = ScratchTopics.partitions(topic, job.shape().partitions());
    consumer.assign(partitions);
    partitions.forEach(consumer::position); // Connects, which is not to be timed.
    return new Receiver() {
      @Override
      public void poll(Records.Check check, Duration timeout) {
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(timeout)) {
          check.accept(record.partition(), record.value());
        }
      }

      @Override
      public void close() {
        consumer.close();
      }
    };
  }

  private static ProducerRecord<byte[], byte[]> everydayRecord(String topic, byte[] value) {
    var record =
        new ProducerRecord<>(topic, EverydayRecords.key(value, new byte[Long.BYTES]), value);
    record.headers().add(EverydayRecords.HEADER);
    return record;
  }
}
