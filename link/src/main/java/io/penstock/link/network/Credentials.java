package io.penstock.link.network;

import io.penstock.link.config.ClientSettings;
import java.io.IOException;
import java.io.StreamTokenizer;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.Configuration;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.config.types.Password;

/** A user's name and password, found where Kafka's clients look for them. */
record Credentials(String username, Password password) {
  private static final Pattern KAFKAS_MODULE =
      Pattern.compile("kafka\\.common\\.security\\.(plain\\.Plain|scram\\.Scram)LoginModule\\b");

  static Credentials of(ClientSettings settings) {
    Map<String, ?> options = jaasOptions(settings);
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

  /** Whether the JAAS entry names a module that does no more than pass its options on. */
  static boolean areForKafkasModule(ClientSettings settings) {
    return KAFKAS_MODULE.matcher(jaasModule(settings)).find();
  }

  /** Text that names the JAAS entry's module. It may hold secrets too. */
  static String jaasModule(ClientSettings settings) {
    Password inline = settings.getPassword(SaslConfigs.SASL_JAAS_CONFIG);
    return inline == null
        ? entryFromFile().map(AppConfigurationEntry::getLoginModuleName).orElse("")
        : inline.value();
  }

  static Map<String, ?> jaasOptions(ClientSettings settings) {
    Password inline = settings.getPassword(SaslConfigs.SASL_JAAS_CONFIG);
    return inline == null ? optionsFromFile() : parseOptions(inline.value());
  }

  private static Map<String, ?> optionsFromFile() {
    return entryFromFile().<Map<String, ?>>map(AppConfigurationEntry::getOptions).orElse(Map.of());
  }

  private static Optional<AppConfigurationEntry> entryFromFile() {
    AppConfigurationEntry[] entries =
        Configuration.getConfiguration().getAppConfigurationEntry("KafkaClient");
    return entries == null ? Optional.empty() : Arrays.stream(entries).findFirst();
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
