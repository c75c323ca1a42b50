package io.penstock.link.network;

import io.penstock.link.config.ClientSettings;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.jspecify.annotations.Nullable;

/**
 * One client's share in an OAuth token. Clients with equal {@code sasl.} settings share one, as
 * Kafka's do, since an application may have dozens and providers limit what they issue.
 */
public final class TokenLogin implements AutoCloseable {
  public static final String MECHANISM = OAuthBearerLoginModule.OAUTHBEARER_MECHANISM;

  private static final class Shared {
    final FreshToken token;
    int clients;

    Shared(FreshToken token) {
      this.token = token;
    }
  }

  /** By their settings. It guards the counts and {@link #closed} too. */
  private static final Map<Map<String, ?>, Shared> SHARED = new HashMap<>();

  private final Map<String, ?> key;
  private final Shared shared;
  private boolean closed;

  /**
   * Waits for the first token, unless another client has one.
   *
   * @throws KafkaException if there is none to be had
   */
  public TokenLogin(ClientSettings settings) {
    key = new HashMap<>(FreshToken.configs(settings));
    key.keySet().removeIf(name -> !name.startsWith("sasl."));
    Shared found = join(key);
    // Fetched outside the lock, so that a slow provider holds up only its own clients.
    shared = found != null ? found : offer(key, new FreshToken(settings));
  }

  private static @Nullable Shared join(Map<String, ?> key) {
    synchronized (SHARED) {
      Shared found = SHARED.get(key);
      if (found != null) {
        found.clients++;
      }
      return found;
    }
  }

  private static Shared offer(Map<String, ?> key, FreshToken token) {
    synchronized (SHARED) {
      Shared first = SHARED.computeIfAbsent(key, absent -> new Shared(token));
      first.clients++;
      if (!first.token.equals(token)) {
        token.close();
      }
      return first;
    }
  }

  /** The message that presents the newest token. It never waits for one. */
  String message() {
    return shared.token.message();
  }

  @Override
  public void close() {
    synchronized (SHARED) {
      if (!closed && --shared.clients == 0) {
        SHARED.remove(key);
        shared.token.close();
      }
      closed = true;
    }
  }
}
