package io.penstock.broker.share.fetch;

import java.util.Comparator;
import org.apache.kafka.common.Uuid;

/** A partition as a request names it. Ordered, so that names which collide slow no hash map. */
record SeatKey(Uuid topicId, int partition) implements Comparable<SeatKey> {
  private static final Comparator<SeatKey> ORDER =
      Comparator.comparing(SeatKey::topicId).thenComparingInt(SeatKey::partition);

  @Override
  public int compareTo(SeatKey other) {
    return ORDER.compare(this, other);
  }
}
