package io.penstock.client.read;

/** Limits the bytes that a cursor hands over in one poll. It is asked once for each batch. */
public interface Allowance {
  /** For a handler that keeps no records. */
  Allowance UNLIMITED =
      new Allowance() {
        @Override
        public boolean isSpent() {
          return false;
        }

        @Override
        public boolean take(int bytes) {
          return true;
        }
      };

  /** Whether another batch is not worth loading. */
  boolean isSpent();

  /** Counts what is left of a batch, once decompressed, or refuses it. */
  boolean take(int bytes);
}
