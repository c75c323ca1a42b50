package io.penstock.broker.metadata;

import org.apache.kafka.clients.admin.ScramMechanism;

/** What a broker stores in place of a SCRAM password. The three keys are in Base64. */
public record ScramCredential(
    Key key, int iterations, String salt, String storedKey, String serverKey) {
  /** A user has at most one credential for each mechanism. */
  public record Key(String user, ScramMechanism mechanism) {}

  @Override
  public String toString() {
    return "ScramCredential[" + key + "]";
  }
}
