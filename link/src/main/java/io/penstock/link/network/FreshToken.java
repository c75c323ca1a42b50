package io.penstock.link.network;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.kafka.common.config.SaslConfigs.SASL_CLIENT_CALLBACK_HANDLER_CLASS;
import static org.apache.kafka.common.config.SaslConfigs.SASL_JAAS_CONFIG;
import static org.apache.kafka.common.config.SaslConfigs.SASL_LOGIN_CALLBACK_HANDLER_CLASS;
import static org.apache.kafka.common.config.SaslConfigs.SASL_LOGIN_CLASS;
import static org.apache.kafka.common.config.SaslConfigs.SASL_LOGIN_REFRESH_BUFFER_SECONDS;
import static org.apache.kafka.common.config.SaslConfigs.SASL_LOGIN_REFRESH_MIN_PERIOD_SECONDS;
import static org.apache.kafka.common.config.SaslConfigs.SASL_LOGIN_REFRESH_WINDOW_FACTOR;
import static org.apache.kafka.common.config.SaslConfigs.SASL_LOGIN_REFRESH_WINDOW_JITTER;

import io.penstock.link.config.ClientSettings;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.AppConfigurationEntry.LoginModuleControlFlag;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.auth.SaslExtensionsCallback;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An OAuth token that a thread of its own replaces before it expires. Tokens come from the login
 * callback handler, Kafka's or the application's, so the handler's settings mean what they do
 * there.
 */
final class FreshToken implements AutoCloseable {
  /** What parts the fields of an OAUTHBEARER message (RFC 7628). */
  static final String SEPARATOR = "\u0001";

  private static final Logger LOG = LoggerFactory.getLogger(FreshToken.class);
  private static final String MODULE = OAuthBearerLoginModule.class.getName();
  private static final long MIN_PAUSE_MS = 100;
  private static final long MAX_RETRY_MS = 10_000;

  private final ClientSettings settings;
  private final AuthenticateCallbackHandler handler;
  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile String message = "";

  /** Waits for the first token. */
  FreshToken(ClientSettings settings) {
    this.settings = settings;
    handler = newHandler(settings);
    long expiryMs;
    try {
      var entry =
          new AppConfigurationEntry(
              MODULE, LoginModuleControlFlag.REQUIRED, Credentials.jaasOptions(settings));
      handler.configure(configs(settings), TokenLogin.MECHANISM, List.of(entry));
      expiryMs = fetch();
    } catch (IOException | UnsupportedCallbackException | RuntimeException e) {
      handler.close();
      throw new KafkaException("Cannot get an OAuth token: " + e.getMessage(), e);
    } catch (NoClassDefFoundError e) {
      throw new KafkaException(
          "The OAuth login lacks a class; Kafka's handler needs jackson-databind", e);
    }
    Daemons.start("penstock-token", () -> keepFresh(expiryMs));
  }

  /** What Kafka gives a handler: the settings, and those that only the handler knows. */
  static Map<String, Object> configs(ClientSettings settings) {
    Map<String, Object> configs = new HashMap<>(settings.originals());
    configs.putAll(settings.values());
    return configs;
  }

  private static AuthenticateCallbackHandler newHandler(ClientSettings settings) {
    for (String key : List.of(SASL_CLIENT_CALLBACK_HANDLER_CLASS, SASL_LOGIN_CLASS)) {
      if (settings.getClass(key) != null) {
        throw new ConfigException(
            "%s cannot be honoured: Penstock's clients take OAuth tokens only from %s"
                .formatted(key, SASL_LOGIN_CALLBACK_HANDLER_CLASS));
      }
    }
    Class<?> type = settings.getClass(SASL_LOGIN_CALLBACK_HANDLER_CLASS);
    if (type == null || !Credentials.jaasModule(settings).contains(MODULE)) {
      throw new ConfigException(
          "OAUTHBEARER needs %s=%s required; and a %s, such as %s.OAuthBearerLoginCallbackHandler"
              .formatted(
                  SASL_JAAS_CONFIG,
                  MODULE,
                  SASL_LOGIN_CALLBACK_HANDLER_CLASS,
                  OAuthBearerLoginModule.class.getPackageName()));
    }
    try {
      return type.asSubclass(AuthenticateCallbackHandler.class).getConstructor().newInstance();
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw new KafkaException(
          "Cannot make the " + SASL_LOGIN_CALLBACK_HANDLER_CLASS + ": " + e, e);
    }
  }

  String message() {
    return message;
  }

  /** Returns when the new token expires. */
  private long fetch() throws IOException, UnsupportedCallbackException {
    var answer = new OAuthBearerTokenCallback();
    handler.handle(new Callback[] {answer});
    OAuthBearerToken token = answer.token();
    if (token == null) {
      throw new IOException(answer.errorCode() + " (" + answer.errorDescription() + ")");
    }
    var text = new StringBuilder("n,," + SEPARATOR + "auth=Bearer " + token.value() + SEPARATOR);
    extensions().forEach((name, value) -> text.append(name + "=" + value + SEPARATOR));
    message = text + SEPARATOR;
    return token.lifetimeMs();
  }

  private Map<String, String> extensions() throws IOException {
    var answer = new SaslExtensionsCallback();
    try {
      handler.handle(new Callback[] {answer});
      return answer.extensions().map();
    } catch (UnsupportedCallbackException e) {
      return Map.of(); // A handler need not have any.
    }
  }

  private void keepFresh(long firstExpiryMs) {
    long expiryMs = firstExpiryMs;
    long retryMs = 0;
    try {
      while (!closed.await(retryMs > 0 ? retryMs : pauseMs(expiryMs), MILLISECONDS)) {
        try {
          expiryMs = fetch();
          if (expiryMs <= System.currentTimeMillis()) {
            throw new IOException("the one that was given has expired");
          }
          retryMs = 0;
        } catch (IOException | UnsupportedCallbackException | RuntimeException e) {
          retryMs = Math.min(Math.max(MIN_PAUSE_MS, 2 * retryMs), MAX_RETRY_MS);
          LOG.warn(
              "Cannot get a new OAuth token; trying again in {} ms: {}", retryMs, e.toString());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      handler.close();
    }
  }

  /** A share of what is left, within Kafka's two limits if the token lasts long enough for both. */
  private long pauseMs(long expiryMs) {
    long leftMs = expiryMs - System.currentTimeMillis();
    double share =
        settings.getDouble(SASL_LOGIN_REFRESH_WINDOW_FACTOR)
            + settings.getDouble(SASL_LOGIN_REFRESH_WINDOW_JITTER)
                * ThreadLocalRandom.current().nextDouble();
    long pauseMs = (long) (leftMs * share);
    long earliestMs = SECONDS.toMillis(settings.getShort(SASL_LOGIN_REFRESH_MIN_PERIOD_SECONDS));
    long latestMs = leftMs - SECONDS.toMillis(settings.getShort(SASL_LOGIN_REFRESH_BUFFER_SECONDS));
    if (earliestMs <= latestMs) {
      pauseMs = Math.min(Math.max(pauseMs, earliestMs), latestMs);
    }
    return Math.max(pauseMs, MIN_PAUSE_MS);
  }

  /** Does not wait for a fetch that is under way. */
  @Override
  public void close() {
    closed.countDown();
  }
}
