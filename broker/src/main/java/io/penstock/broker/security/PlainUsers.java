package io.penstock.broker.security;

import java.util.List;
import java.util.Map;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.sasl.SaslServer;
import org.apache.kafka.common.security.plain.internals.PlainSaslServer;
import org.apache.kafka.common.security.plain.internals.PlainServerCallbackHandler;

/** The users of SASL PLAIN: the {@code user_NAME="PASSWORD"} options of a JAAS line. */
final class PlainUsers {
  static final String MECHANISM = "PLAIN";

  private final PlainServerCallbackHandler passwords = new PlainServerCallbackHandler();

  PlainUsers(List<AppConfigurationEntry> entries) {
    passwords.configure(Map.of(), MECHANISM, entries);
  }

  SaslServer newExchange() {
    return new PlainSaslServer(passwords);
  }
}
