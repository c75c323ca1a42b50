package io.penstock.broker.transaction;

/** A producer's id in one of its epochs. */
public record ProducerEpoch(long id, short epoch) {
  static final ProducerEpoch NONE = new ProducerEpoch(-1, (short) -1);

  /** The last epoch that a producer is given. The one after it is kept for a marker. */
  static final short LAST_EPOCH = Short.MAX_VALUE - 1;

  ProducerEpoch next() {
    return new ProducerEpoch(id, (short) (epoch + 1));
  }
}
