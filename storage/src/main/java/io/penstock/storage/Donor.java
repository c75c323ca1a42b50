package io.penstock.storage;

/** Another replica of a log, in any state. Nothing that it gives is taken on trust. */
@FunctionalInterface
public interface Donor {
  /** Waits for what it has from an offset on. One that can't be reached has nothing. */
  public Excerpt read(long offset);
}
