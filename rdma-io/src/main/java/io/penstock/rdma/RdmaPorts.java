package io.penstock.rdma;

import io.penstock.rdma.linux.Platform;
import io.penstock.rdma.verbs.VerbsPorts;
import java.net.InetAddress;
import java.util.List;

/**
 * This host's RDMA ports at one moment, and the choice among them. Safe for any thread.
 *
 * <p>A client sends its {@link #enquiry} over the control connection, the host replies with {@link
 * #advertise}, and the client {@link #open}s an endpoint on the best pair of ports. The host checks
 * that endpoint's offer with {@link #admit}. A refusal is a {@link TransportException} that names
 * the fix.
 */
public interface RdmaPorts {
  /** Queries every device that the settings allow, which takes milliseconds. */
  static RdmaPorts find(RdmaSettings settings) {
    Platform.require();
    return VerbsPorts.find(settings);
  }

  /** Whether a client has sent an {@link #enquiry} in place of an offer. */
  static boolean isEnquiry(byte[] offer) {
    return VerbsPorts.isEnquiry(offer);
  }

  /** Cards come before soft-RoCE. */
  List<RdmaPort> usable();

  /** A sentence for each device or port that is of no use, with the reason. */
  List<String> unusable();

  /** Asks for a host's ports. Throws if this side has none to pair with them. */
  byte[] enquiry();

  /**
   * The ports that a host offers. Throws if there are none.
   *
   * @param listener the host's side of the control connection
   */
  byte[] advertise(InetAddress listener);

  /**
   * Opens an endpoint on the port that best reaches one of those advertised.
   *
   * @param local the client's side of the control connection
   */
  Endpoint open(byte[] advertised, InetAddress local);

  /**
   * Checks that an offer is for an advertised port, and that its sender may speak for the GID in
   * it, to which the host would send packets.
   *
   * @param client the client's side of the control connection
   * @return the address whose {@link Host} is to accept the offer
   */
  InetAddress admit(byte[] offer, InetAddress listener, InetAddress client);
}
