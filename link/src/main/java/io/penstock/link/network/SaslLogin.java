package io.penstock.link.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.wire.SessionApis;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SaslConfigs;
import org.jspecify.annotations.Nullable;

/** Authenticates connections with SASL PLAIN or SCRAM. Logins run on the network thread. */
final class SaslLogin {
  private final String mechanism;
  private final Credentials credentials;
  private final @Nullable Scram scram;

  SaslLogin(ClientSettings settings) {
    mechanism = settings.getString(SaslConfigs.SASL_MECHANISM);
    if (!List.of("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512").contains(mechanism)) {
      throw new ConfigException(
          SaslConfigs.SASL_MECHANISM, mechanism, "Use PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512");
    }
    credentials = Credentials.of(settings);
    refusePlugIns(settings);
    scram = mechanism.equals("PLAIN") ? null : new Scram(mechanism, credentials);
  }

  /** One might choose another user, or decrypt the password that would be sent as it stands. */
  private static void refusePlugIns(ClientSettings settings) {
    String advice =
        " cannot be honoured: Penstock's clients run no login plug-ins; give the user and password"
            + " to Kafka's PlainLoginModule or ScramLoginModule in sasl.jaas.config";
    for (String key :
        List.of(
            SaslConfigs.SASL_CLIENT_CALLBACK_HANDLER_CLASS,
            SaslConfigs.SASL_LOGIN_CALLBACK_HANDLER_CLASS,
            SaslConfigs.SASL_LOGIN_CLASS)) {
      if (settings.getClass(key) != null) {
        throw new ConfigException(key + advice);
      }
    }
    if (!Credentials.areForKafkasModule(settings)) {
      throw new ConfigException("The JAAS login module" + advice);
    }
  }

  CompletableFuture<Void> logIn(BrokerConnection connection) {
    return connection
        .call(SessionApis.saslHandshake(mechanism))
        .thenCompose(
            accepted -> scram == null ? plain(connection) : scram(connection, scram.begin()));
  }

  private CompletableFuture<Void> plain(BrokerConnection connection) {
    String message = "\0" + credentials.username() + "\0" + credentials.password().value();
    return exchange(connection, message).thenAccept(reply -> {});
  }

  private static CompletableFuture<Void> scram(BrokerConnection connection, Scram.Exchange scram) {
    return exchange(connection, scram.clientFirst())
        .thenCompose(serverFirst -> exchange(connection, scram.clientFinal(serverFirst)))
        .thenAccept(scram::verify);
  }

  private static CompletableFuture<String> exchange(BrokerConnection connection, String message) {
    return connection
        .call(SessionApis.saslAuthenticate(message.getBytes(UTF_8)))
        .thenApply(challenge -> UTF_8.decode(challenge.token()).toString());
  }
}
