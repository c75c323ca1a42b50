package io.penstock.broker.network;

import io.penstock.broker.config.HostPort;
import org.apache.kafka.common.security.auth.SecurityProtocol;

/**
 * One place where clients connect.
 *
 * @param name in upper case
 * @param address what is bound
 * @param advertised what clients are told
 */
public record Listener(
    String name, SecurityProtocol protocol, HostPort address, HostPort advertised) {

  public boolean usesTls() {
    return protocol == SecurityProtocol.SSL || protocol == SecurityProtocol.SASL_SSL;
  }

  public boolean usesSasl() {
    return protocol == SecurityProtocol.SASL_PLAINTEXT || protocol == SecurityProtocol.SASL_SSL;
  }

  /** This listener once it is bound, with the real port in place of port 0. */
  Listener boundTo(int port) {
    HostPort told = advertised.port() == 0 ? new HostPort(advertised.host(), port) : advertised;
    return new Listener(name, protocol, new HostPort(address.host(), port), told);
  }
}
