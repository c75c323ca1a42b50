package io.penstock.link.counts;

/** What a client's network thread has done. */
public final class SocketCounts {
  public final Traffic traffic;
  public final Tally opened;
  public final Tally closed;

  /** Connections that passed TLS or SASL, and those that either refused. */
  public final Tally authenticated;

  public final Tally refused;

  /** How long it took to log in again on an open connection, and how often that was refused. */
  public final Tally renewedNs;

  public final Tally renewalRefused;

  /** The two halves of each round: waiting for the sockets, and serving them. */
  public final Tally waitNs;

  public final Tally workNs;

  public SocketCounts(Sampling sampling) {
    traffic = new Traffic(sampling);
    opened = new Tally(sampling);
    closed = new Tally(sampling);
    authenticated = new Tally(sampling);
    refused = new Tally(sampling);
    renewedNs = new Tally(sampling);
    renewalRefused = new Tally(sampling);
    waitNs = new Tally(sampling);
    workNs = new Tally(sampling);
  }
}
