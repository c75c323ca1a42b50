package io.penstock.client.read;

/** Limits the bytes that a cursor hands over in one poll. It is asked once for each batch. */
public interface ReadAllowance {
  /** For a handler that keeps no records. */
  ReadAllowance UNLIMITED =
      new ReadAllowance() {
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
