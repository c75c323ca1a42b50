package io.penstock.client.share;

import io.penstock.link.Acknowledgement;
import io.penstock.link.Acknowledgement.Run;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicIdPartition;

/** What one poll took from one delivery, and the answers to it that have not been sent. */
final class Lot<K, V> {
  // A record's state is one of these, or else the type of its acknowledgement.
  private static final byte UNANSWERED = 0;
  private static final byte SENT = -1;

  private final WorkSession session;
  private final TopicIdPartition partition;
  private final List<ConsumerRecord<K, V>> records;

  /** Answers for offsets that have no record here: gaps, and what could not be read. */
  private final List<Run> others;

  private final byte[] states;
  private int unanswered;
  private int lastFound = -1;

  // The unsent answers lie between these places, so a commit after each record scans no others.
  private int firstUnsent;
  private int lastUnsent = -1;

  /** The records ascend. Both lists become the lot's. */
  Lot(
      WorkSession session,
      TopicIdPartition partition,
      List<ConsumerRecord<K, V>> records,
      List<Run> others) {
    this.session = session;
    this.partition = partition;
    this.records = records;
    this.others = others;
    states = new byte[records.size()];
    unanswered = states.length;
    firstUnsent = states.length;
    session.hold();
  }

  WorkSession session() {
    return session;
  }

  TopicIdPartition partition() {
    return partition;
  }

  List<ConsumerRecord<K, V>> records() {
    return records;
  }

  boolean isAnswered() {
    return unanswered == 0;
  }

  boolean isOf(String topic, int index) {
    return partition.partition() == index && partition.topic().equals(topic);
  }

  /** False unless the record is here, with no answer sent. A later answer replaces an earlier. */
  boolean answer(long offset, byte type) {
    int at = find(offset);
    if (at < 0 || states[at] == SENT) {
      return false;
    }
    unanswered -= states[at] == UNANSWERED ? 1 : 0;
    states[at] = type;
    lastFound = at;
    firstUnsent = Math.min(firstUnsent, at);
    lastUnsent = Math.max(lastUnsent, at);
    return true;
  }

  private int find(long offset) {
    int low = 0;
    int high = states.length - 1;
    // Records are mostly answered in order.
    for (int at = Math.min(lastFound + 1, high); low <= high; at = (low + high) >>> 1) {
      long found = records.get(at).offset();
      if (found == offset) {
        return at;
      } else if (found < offset) {
        low = at + 1;
      } else {
        high = at - 1;
      }
    }
    return -1;
  }

  /** Replaces the answer for an offset that could not be read. False if there is no such one. */
  boolean answerUnread(long offset, byte type) {
    for (int i = 0; i < others.size(); i++) {
      Run run = others.get(i);
      if (run.type() != Acknowledgement.GAP
          && run.firstOffset() <= offset
          && offset <= run.lastOffset()) {
        others.set(i, new Run(offset, offset, type));
        if (run.firstOffset() < offset) {
          others.add(new Run(run.firstOffset(), offset - 1, run.type()));
        }
        if (offset < run.lastOffset()) {
          others.add(new Run(offset + 1, run.lastOffset(), run.type()));
        }
        return true;
      }
    }
    return false;
  }

  /** For implicit acknowledgement, where no record has another answer. */
  void acceptAll() {
    if (unanswered > 0) {
      Arrays.fill(states, Acknowledgement.ACCEPT);
      unanswered = 0;
      firstUnsent = 0;
      lastUnsent = states.length - 1;
    }
  }

  /** Takes the unsent answers, in order, and adds the records that they renew to a list. */
  List<Run> takeAnswers(List<ConsumerRecord<K, V>> renewed) {
    List<Run> runs = new ArrayList<>();
    for (int at = firstUnsent; at <= lastUnsent; ) {
      byte type = states[at];
      int end = at + 1;
      while (end <= lastUnsent && states[end] == type) {
        end++;
      }
      if (type != UNANSWERED && type != SENT) {
        addRuns(runs, at, end - 1, type);
        Arrays.fill(states, at, end, SENT);
        if (type == Acknowledgement.RENEW) {
          renewed.addAll(records.subList(at, end));
        }
      }
      at = end;
    }
    firstUnsent = states.length;
    lastUnsent = -1;
    if (runs.addAll(others)) {
      others.clear();
      runs.sort(Comparator.comparingLong(Run::firstOffset));
    }
    return runs;
  }

  /** The records between two places make one run, unless offsets are missing among them. */
  private void addRuns(List<Run> runs, int first, int last, byte type) {
    for (int start = first, end; start <= last; start = end + 1) {
      long offset = records.get(start).offset();
      end = records.get(last).offset() - offset == last - start ? last : start;
      while (end < last && records.get(end + 1).offset() - offset == end + 1 - start) {
        end++;
      }
      runs.add(new Run(offset, offset + end - start, type));
    }
  }
}
