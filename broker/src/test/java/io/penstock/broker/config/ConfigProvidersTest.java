package io.penstock.broker.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.BrokerSettings;
import io.penstock.broker.security.SecuritySettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.provider.DirectoryConfigProvider;
import org.apache.kafka.common.config.provider.EnvVarConfigProvider;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigProvidersTest {
  private static final String PASSWORD = SecuritySettings.FIRST_PASSWORD.name();

  private final Map<String, String> values = new HashMap<>();
  @TempDir Path folder;

  @BeforeEach
  void writeSecrets() throws IOException {
    Files.writeString(folder.resolve("secrets"), "password=s3${c:ret}\n");
    Files.writeString(folder.resolve("id"), "7\n");
    values.put("config.providers", "file, dir");
    values.put("config.providers.file.class", FileConfigProvider.class.getName());
    values.put("config.providers.dir.class", DirectoryConfigProvider.class.getName());
  }

  @Test
  void variablesAreFilledInBeforeValuesAreChecked() {
    values.put(PASSWORD, "<${file:" + folder + "/secrets:password}>");
    values.put("node.id", "${dir:" + folder + ":id}");

    Settings settings = BrokerSettings.of(values);

    assertThat(settings.get(SecuritySettings.FIRST_PASSWORD)).isEqualTo("<s3${c:ret}>");
    assertThat(settings.get(NodeSettings.NODE_ID)).isEqualTo(7);
  }

  @Test
  void theEnvironmentCanNameAProvider() {
    var environment =
        Map.of(
            "PENSTOCK_CONFIG_PROVIDERS", "env",
            "PENSTOCK_CONFIG_PROVIDERS_ENV_CLASS", EnvVarConfigProvider.class.getName(),
            "PENSTOCK_BROKER_RACK", "${env:PATH}");

    assertThat(BrokerSettings.load(Optional.empty(), Map.of(), environment).get(NodeSettings.RACK))
        .contains(System.getenv("PATH"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"${file:%s/secrets:absent}", "${vault:%s:password}", "${dir:%s:absent}"})
  void aVariableWithNoValueNeverBecomesThePassword(String variable) {
    values.put(PASSWORD, variable.formatted(folder));

    assertRefused(PASSWORD + " has a variable");
  }

  @Test
  void aVariableIsRefusedWithoutProvidersToo() {
    values.clear();
    values.put(PASSWORD, "${file:" + folder + "/secrets:password}");

    assertRefused(PASSWORD + " has a variable");
  }

  @Test
  void aPathThatIsNotAllowedIsNotRead() throws IOException {
    Path other = Files.createDirectory(folder.resolve("other"));
    values.put("config.providers.file.param.allowed.paths", other.toString());
    values.put(PASSWORD, "${file:" + folder + "/secrets:password}");

    assertRefused(PASSWORD + " has a variable");
  }

  @Test
  void aMissingFileOrClassIsNamed() {
    values.put(PASSWORD, "${file:" + folder + "/absent:password}");
    assertRefused(folder + "/absent");

    values.put("config.providers.file.class", "com.example.Vault");
    assertRefused("com.example.Vault");
  }

  private void assertRefused(String cause) {
    assertThatThrownBy(() -> BrokerSettings.of(values))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(cause);
  }
}
