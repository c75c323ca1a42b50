package io.penstock.link.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.link.config.ClientSettings;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenLoginTest {
  private static final long HOUR_MS = 3_600_000;

  /** What the handler does and has done. It gets there as a setting. */
  private record Script(
      List<Long> lifetimesMs,
      AtomicInteger fetches,
      Semaphore mayFail,
      CompletableFuture<Void> closed) {
    Script(Long... lifetimesMs) {
      this(List.of(lifetimesMs), new AtomicInteger(), new Semaphore(0), new CompletableFuture<>());
    }
  }

  private record Token(String value, long lifetimeMs) implements OAuthBearerToken {
    @Override
    public Set<String> scope() {
      return Set.of();
    }

    @Override
    public String principalName() {
      return "ann";
    }

    @Override
    public Long startTimeMs() {
      return null;
    }
  }

  /** An application's own handler. A lifetime of 0 makes it hang, and then fail. */
  public static final class Handler implements AuthenticateCallbackHandler {
    private Script script;
    private Object name;

    @Override
    public void configure(Map<String, ?> configs, String unused, List<AppConfigurationEntry> jaas) {
      script = (Script) configs.get("script");
      name = jaas.get(0).getOptions().get("token.name");
    }

    @Override
    public void handle(Callback[] callbacks) throws IOException, UnsupportedCallbackException {
      if (!(callbacks[0] instanceof OAuthBearerTokenCallback answer)) {
        throw new UnsupportedCallbackException(callbacks[0]);
      }
      int turn = script.fetches().getAndIncrement();
      long lifetimeMs = script.lifetimesMs().get(turn);
      if (lifetimeMs == 0) {
        script.mayFail().acquireUninterruptibly();
        throw new IOException("The provider is down");
      }
      answer.token(new Token(name + "-" + turn, System.currentTimeMillis() + lifetimeMs));
    }

    @Override
    public void close() {
      script.closed().complete(null);
    }
  }

  @Test
  void clientsShareATokenUntilTheLastOfThemCloses() {
    var script = new Script(HOUR_MS);
    var first = new TokenLogin(new ClientSettings(settings(script)));
    var second = new TokenLogin(new ClientSettings(settings(script)));
    first.close();
    first.close();

    try (var third = new TokenLogin(new ClientSettings(settings(script)))) {
      assertThat(third.message()).isEqualTo("n,,\u0001auth=Bearer t-0\u0001\u0001");
    }
    assertThat(script.closed()).isNotDone();
    second.close();

    script.closed().join();
    assertThat(script.fetches()).hasValue(1);
  }

  @Test
  void aTokenIsReplacedOnceItsProviderIsBackAndNobodyWaitsMeanwhile() {
    var script = new Script(100L, 0L, HOUR_MS);
    try (var login = new TokenLogin(new ClientSettings(settings(script)))) {
      await().until(script.mayFail()::hasQueuedThreads);
      assertThat(login.message()).contains("t-0");

      script.mayFail().release();

      await().until(() -> login.message().contains("t-2"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "sasl.client.callback.handler.class, java.lang.Object",
    "sasl.login.class, java.lang.Object",
    "sasl.login.callback.handler.class,",
    "sasl.jaas.config, com.example.VaultLoginModule required;"
  })
  void whatWouldNotRunIsRefused(String key, String value) {
    Map<String, Object> settings = settings(new Script(HOUR_MS));
    settings.put(key, value);

    assertThatThrownBy(() -> new TokenLogin(new ClientSettings(settings)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(key);
  }

  private static Map<String, Object> settings(Script script) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("bootstrap.servers", "127.0.0.1:1");
    settings.put("sasl.login.callback.handler.class", Handler.class);
    settings.put(
        "sasl.jaas.config", OAuthBearerLoginModule.class.getName() + " required token.name=\"t\";");
    settings.put("script", script);
    return settings;
  }
}
