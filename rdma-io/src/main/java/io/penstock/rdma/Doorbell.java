package io.penstock.rdma;

/**
 * A doorbell that another thread than the host's hears, so that slow work on the host delays
 * nobody. Its methods belong to the host's thread. See {@link HostEndpoint#openDoorbell}.
 */
public interface Doorbell extends AutoCloseable {
  /**
   * As {@link HostEndpoint#grant}, for a writable region whose {@link RemoteRegion#ringDoorbell}
   * rings this.
   */
  byte[] grant(Region region);

  /** Stops hearing it. A call that its own poller has already begun may still follow. */
  @Override
  void close();
}
