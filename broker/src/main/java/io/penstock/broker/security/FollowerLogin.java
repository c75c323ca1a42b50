package io.penstock.broker.security;

import static java.util.stream.Collectors.joining;

import io.penstock.broker.config.Setting;
import io.penstock.link.network.TokenLogin;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.security.scram.ScramLoginModule;

/** Turns the inter-broker listener's settings into those of a client that logs in there. */
final class FollowerLogin {
  private FollowerLogin() {}

  /**
   * The client's {@code sasl.} settings.
   *
   * @throws ConfigException if the listener's hold no login
   */
  static Map<String, Object> settings(ListenerSettings listener, String mechanism) {
    Map<String, Object> client = new HashMap<>(Map.of(SaslConfigs.SASL_MECHANISM, mechanism));
    if (mechanism.equals(TokenLogin.MECHANISM)) {
      addTokenRequest(client, listener.of(mechanism));
    } else {
      client.put(
          SaslConfigs.SASL_JAAS_CONFIG, passwordLine(listener.jaasEntries(mechanism), mechanism));
    }
    return client;
  }

  private static void addTokenRequest(Map<String, Object> client, ListenerSettings own) {
    if (own.get(OAuthSettings.TOKEN_URL).isEmpty()) {
      throw new ConfigException(
          "Followers need a login: set %s, or another %s"
              .formatted(OAuthSettings.TOKEN_URL, SecuritySettings.INTER_BROKER_MECHANISM));
    }
    client.put(OAuthSettings.TOKEN_URL.name(), own.get(OAuthSettings.TOKEN_URL));
    for (Setting<String> setting : OAuthSettings.TOKEN_REQUEST) {
      if (!own.get(setting).isEmpty()) {
        client.put(setting.name(), own.get(setting));
      }
    }
    client.put(
        SaslConfigs.SASL_LOGIN_CALLBACK_HANDLER_CLASS, OAuthBearerLoginCallbackHandler.class);
    client.put(
        SaslConfigs.SASL_JAAS_CONFIG,
        line(OAuthBearerLoginModule.class, own.jaasOptions(TokenLogin.MECHANISM)));
  }

  private static String passwordLine(List<AppConfigurationEntry> entries, String mechanism) {
    Class<?> module =
        mechanism.equals(PlainUsers.MECHANISM) ? PlainLoginModule.class : ScramLoginModule.class;
    for (AppConfigurationEntry entry : entries) {
      if (entry.getLoginModuleName().equals(module.getName())
          && entry.getOptions().get("username") instanceof String user
          && entry.getOptions().get("password") instanceof String password) {
        return line(module, Map.of("username", user, "password", password));
      }
    }
    throw new ConfigException(
        "Followers need a login: give the inter-broker listener's %s JAAS line a username and a password"
            .formatted(mechanism));
  }

  private static String line(Class<?> module, Map<String, ?> options) {
    return options.entrySet().stream()
        .map(option -> " " + option.getKey() + "=" + quoted(String.valueOf(option.getValue())))
        .collect(joining("", module.getName() + " required", ";"));
  }

  private static String quoted(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
  }
}
