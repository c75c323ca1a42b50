package io.penstock.link.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.wire.Call;
import io.penstock.link.wire.SessionApis;
import io.penstock.link.wire.SessionApis.SaslChallenge;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.jspecify.annotations.Nullable;

/** Authenticates connections with PLAIN, SCRAM or OAUTHBEARER. Logins run on the network thread. */
final class SaslLogin implements AutoCloseable {
  private final String mechanism;
  private final @Nullable TokenLogin tokens;

  /** What follows the handshake. It yields the broker's last word. */
  private final Function<BrokerConnection, CompletableFuture<SaslChallenge>> exchange;

  SaslLogin(ClientSettings settings) {
    mechanism = settings.getString(SaslConfigs.SASL_MECHANISM);
    switch (mechanism) {
      case "PLAIN" -> {
        Credentials user = userOf(settings);
        tokens = null;
        exchange = broker -> send(broker, "\0" + user.username() + "\0" + user.password().value());
      }
      case "SCRAM-SHA-256", "SCRAM-SHA-512" -> {
        Scram scram = new Scram(mechanism, userOf(settings));
        tokens = null;
        exchange = broker -> scram(broker, scram.begin());
      }
      case TokenLogin.MECHANISM -> {
        TokenLogin login = new TokenLogin(settings);
        tokens = login;
        exchange = broker -> bearer(broker, login);
      }
      default ->
          throw new ConfigException(
              SaslConfigs.SASL_MECHANISM,
              mechanism,
              "Use PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER");
    }
  }

  private static Credentials userOf(ClientSettings settings) {
    Credentials user = Credentials.of(settings);
    refusePlugIns(settings);
    return user;
  }

  /** One might choose another user, or decrypt the password that would be sent as it stands. */
  private static void refusePlugIns(ClientSettings settings) {
    String advice =
        " cannot be honoured: Penstock's clients run no login plug-ins for passwords; give the user"
            + " and password to Kafka's PlainLoginModule or ScramLoginModule in sasl.jaas.config";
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

  /** Yields for how many milliseconds the login holds, or 0 if it has no end. */
  CompletableFuture<Long> logIn(BrokerConnection connection, long handshakeTimeoutMs) {
    Call<List<String>> handshake = SessionApis.saslHandshake(mechanism);
    return connection
        .send(handshake.apiKey(), handshake.version(), handshake.body(), handshakeTimeoutMs)
        .thenApply(handshake::parse)
        .thenCompose(accepted -> exchange.apply(connection))
        .thenApply(SaslChallenge::sessionLifetimeMs);
  }

  private static CompletableFuture<SaslChallenge> scram(
      BrokerConnection connection, Scram.Exchange scram) {
    return send(connection, scram.clientFirst())
        .thenCompose(serverFirst -> send(connection, scram.clientFinal(text(serverFirst))))
        .thenApply(
            serverFinal -> {
              scram.verify(text(serverFinal));
              return serverFinal;
            });
  }

  /** A broker that refuses the token says why, and ends the login once that is acknowledged. */
  private static CompletableFuture<SaslChallenge> bearer(
      BrokerConnection connection, TokenLogin login) {
    return send(connection, login.message())
        .thenCompose(
            reply ->
                !reply.token().hasRemaining()
                    ? CompletableFuture.completedFuture(reply)
                    : send(connection, FreshToken.SEPARATOR)
                        .thenApply(
                            noError -> {
                              throw new SaslAuthenticationException(text(reply));
                            }));
  }

  private static CompletableFuture<SaslChallenge> send(
      BrokerConnection connection, String message) {
    return connection.call(SessionApis.saslAuthenticate(message.getBytes(UTF_8)));
  }

  private static String text(SaslChallenge challenge) {
    return UTF_8.decode(challenge.token()).toString();
  }

  @Override
  public void close() {
    if (tokens != null) {
      tokens.close();
    }
  }
}
