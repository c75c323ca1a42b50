package io.penstock.client.network;

import io.penstock.client.config.ClientSettings;
import java.io.IOException;
import java.io.StreamTokenizer;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.Configuration;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.config.types.Password;

/** A user's name and password, found where Kafka's clients look for them. */
record Credentials(String username, Password password) {
  static Credentials of(ClientSettings settings) {
    Password inline = settings.getPassword(SaslConfigs.SASL_JAAS_CONFIG);
    Map<String, ?> options = inline == null ? optionsFromFile() : parseOptions(inline.value());
    if (options.get("username") instanceof String username
        && options.get("password") instanceof String password
        && !username.isEmpty()
        && !password.isEmpty()) {
      return new Credentials(username, new Password(password));
    }
    throw new ConfigException(
        "SASL needs a user: set sasl.jaas.config to"
            + " 'LOGIN_MODULE required username=\"NAME\" password=\"PASSWORD\";'");
  }

  private static Map<String, ?> optionsFromFile() {
    AppConfigurationEntry[] entries =
        Configuration.getConfiguration().getAppConfigurationEntry("KafkaClient");
    return entries == null || entries.length == 0 ? Map.of() : entries[0].getOptions();
  }

  /** JAAS files are read with a {@link StreamTokenizer}, so quotes and escapes follow its rules. */
  private static Map<String, String> parseOptions(String entry) {
    StreamTokenizer tokens = new StreamTokenizer(new StringReader(entry));
    tokens.slashSlashComments(true);
    tokens.slashStarComments(true);
    "-_$".chars().forEach(character -> tokens.wordChars(character, character));
    Map<String, String> options = new HashMap<>();
    try {
      String key = null;
      while (tokens.nextToken() != StreamTokenizer.TT_EOF) {
        if (tokens.ttype == '=' && key != null) {
          tokens.nextToken();
          options.put(key, tokens.sval);
        }
        key = tokens.sval;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return options;
  }
}
