package io.penstock.broker.quota;

/**
 * A token bucket that may be overdrawn, kept as two totals: what was spent, and what time has paid
 * for. The first total is also a ticket. Whoever waits until it is paid for is served in turn, so a
 * busy connection can't starve another that shares its quota. Any thread.
 */
public final class Bucket {
  /** How much of its rate a quiet client can save up. */
  private static final double BURST_S = 1;

  private static final double NS_PER_S = 1e9;

  private double spent;
  private double paid;
  private long paidNs;

  public Bucket(double rate, long nowNs) {
    paid = rate * BURST_S;
    paidNs = nowNs;
  }

  /** Returns the ticket. */
  public synchronized double spend(double amount, double rate, long nowNs) {
    pay(rate, nowNs);
    spent += amount;
    return spent;
  }

  /** Spends only what has been paid for, and says whether it did. */
  synchronized boolean trySpend(double amount, double rate, long nowNs) {
    pay(rate, nowNs);
    boolean covered = spent + amount <= paid;
    spent += covered ? amount : 0;
    return covered;
  }

  /** How long until a ticket is paid for, if the rate stays as it is. */
  public synchronized long waitNs(double ticket, double rate, long nowNs) {
    pay(rate, nowNs);
    return (long) Math.ceil(Math.max(0, ticket - paid) * NS_PER_S / rate);
  }

  private void pay(double rate, long nowNs) {
    // Threads read the clock before they get here, so it can seem to go back.
    long elapsedNs = Math.max(0, nowNs - paidNs);
    paidNs += elapsedNs;
    paid = Math.min(paid + rate * elapsedNs / NS_PER_S, spent + rate * BURST_S);
  }
}
