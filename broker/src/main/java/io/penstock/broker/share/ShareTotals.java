package io.penstock.broker.share;

/** A share-partition's totals, in records. They outlast a reset of its offsets. */
final class ShareTotals {
  long redeliveries;
  long rejected;
  long givenUp;
}
