package io.penstock.client.share;

import io.penstock.client.consumer.Deadline;
import io.penstock.link.Acknowledgement;
import io.penstock.link.Acknowledgement.Run;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The records that the application holds, from the poll that returns them to their answer. */
final class Hand<K, V> {
  private final Consumer<Answer> onDone;
  private final List<Lot<K, V>> lots = new ArrayList<>();

  /** Records whose locks were renewed, which the next poll returns again. */
  private final List<Lot<K, V>> renewed = new ArrayList<>();

  private int renewalsUnderWay;
  private int lastAnswered;

  Hand(Consumer<Answer> onDone) {
    this.onDone = onDone;
  }

  void add(Lot<K, V> lot) {
    lots.add(lot);
  }

  /** The records in hand, if any. Each session that they came from goes to {@code onSession}. */
  @Nullable ConsumerRecords<K, V> show(Consumer<WorkSession> onSession) {
    Map<TopicPartition, List<ConsumerRecord<K, V>>> all = null;
    for (Lot<K, V> lot : lots) {
      if (!lot.records().isEmpty()) {
        all = all == null ? new HashMap<>() : all;
        all.computeIfAbsent(lot.partition().topicPartition(), name -> new ArrayList<>())
            .addAll(lot.records());
        onSession.accept(lot.session());
      }
    }
    return all == null ? null : new ConsumerRecords<>(all, Map.of());
  }

  /** Takes renewed records in hand again. While any are being renewed, no new ones are taken. */
  boolean takeRenewed() {
    boolean any = lots.addAll(renewed);
    renewed.clear();
    return any || renewalsUnderWay > 0;
  }

  boolean isAnswered() {
    for (Lot<K, V> lot : lots) {
      if (!lot.isAnswered()) {
        return false;
      }
    }
    return true;
  }

  void acceptAll() {
    lots.forEach(Lot::acceptAll);
  }

  void answer(ConsumerRecord<K, V> record, byte type) {
    for (int left = lots.size(); left > 0; left--, lastAnswered++) {
      lastAnswered = lastAnswered < lots.size() ? lastAnswered : 0;
      Lot<K, V> lot = lots.get(lastAnswered);
      if (lot.isOf(record.topic(), record.partition()) && lot.answer(record.offset(), type)) {
        return;
      }
    }
    throw notHeld();
  }

  void answerUnread(String topic, int partition, long offset, byte type) {
    for (Lot<K, V> lot : lots) {
      if (lot.isOf(topic, partition) && lot.answerUnread(offset, type)) {
        return;
      }
    }
    throw notHeld();
  }

  private static IllegalStateException notHeld() {
    return new IllegalStateException("The record cannot be acknowledged.");
  }

  /** Gives the answers so far to their sessions, which still need a flush. */
  List<Answer> send(@Nullable Deadline retries) {
    if (lots.isEmpty()) {
      return List.of();
    }
    List<Answer> sent = new ArrayList<>();
    for (Lot<K, V> lot : lots) {
      List<ConsumerRecord<K, V>> kept = new ArrayList<>();
      List<Run> runs = lot.takeAnswers(kept);
      if (!runs.isEmpty()) {
        var acknowledgement = new Acknowledgement(lot.partition(), runs);
        var answer =
            new Answer(acknowledgement, retries, kept.isEmpty() ? onDone : renewal(lot, kept));
        sent.add(answer);
        lot.session().send(answer);
      }
      if (lot.isAnswered()) {
        lot.session().letGo();
      }
    }
    lots.removeIf(Lot::isAnswered);
    return sent;
  }

  private Consumer<Answer> renewal(Lot<K, V> lot, List<ConsumerRecord<K, V>> kept) {
    renewalsUnderWay++;
    return answer -> {
      renewalsUnderWay--;
      if (answer.failure() == null) {
        renewed.add(new Lot<>(lot.session(), lot.partition(), kept, new ArrayList<>()));
      }
      onDone.accept(answer);
    };
  }
}
