package io.penstock.client.share;

import io.penstock.client.consumer.Deadline;
import io.penstock.link.Acknowledgement;
import io.penstock.link.Acknowledgement.Run;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** An acknowledgement on its way to a broker, and what came of it. */
final class Answer {
  private final Acknowledgement acknowledgement;
  private final @Nullable Deadline retries;
  private final Consumer<Answer> onDone;
  private boolean done;
  private @Nullable KafkaException failure;

  /** It is sent again, after a fault that may pass, until {@code retries} ends. */
  Answer(Acknowledgement acknowledgement, @Nullable Deadline retries, Consumer<Answer> onDone) {
    this.acknowledgement = acknowledgement;
    this.retries = retries;
    this.onDone = onDone;
  }

  Acknowledgement acknowledgement() {
    return acknowledgement;
  }

  boolean mayRetry() {
    return retries != null && retries.leftNs() > 0;
  }

  void complete(@Nullable KafkaException cause) {
    done = true;
    failure = cause;
    onDone.accept(this);
  }

  boolean isDone() {
    return done;
  }

  @Nullable KafkaException failure() {
    return failure;
  }

  long offsetCount() {
    long count = 0;
    for (Run run : acknowledgement.runs()) {
      count += run.lastOffset() - run.firstOffset() + 1;
    }
    return count;
  }

  /** An unmodifiable view of the runs, so that a callback costs nothing for each record. */
  Set<Long> offsets() {
    List<Run> runs = acknowledgement.runs();
    int size = (int) Math.min(offsetCount(), Integer.MAX_VALUE);
    return new AbstractSet<>() {
      @Override
      public int size() {
        return size;
      }

      @Override
      public boolean contains(@Nullable Object value) {
        return value instanceof Long offset
            && runs.stream()
                .anyMatch(run -> run.firstOffset() <= offset && offset <= run.lastOffset());
      }

      @Override
      public Iterator<Long> iterator() {
        return new Offsets(runs);
      }
    };
  }

  private static final class Offsets implements Iterator<Long> {
    private final List<Run> runs;
    private int index;
    private long next;

    Offsets(List<Run> runs) {
      this.runs = runs;
    }

    @Override
    public boolean hasNext() {
      return index < runs.size();
    }

    @Override
    public Long next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      long offset = Math.max(next, runs.get(index).firstOffset());
      next = offset + 1;
      if (offset == runs.get(index).lastOffset()) {
        index++;
      }
      return offset;
    }
  }
}
