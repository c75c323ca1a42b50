package io.penstock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecurityCheckTest {
  @ParameterizedTest
  @CsvSource({
    "security.protocl=SSL, security.protocl is not a setting",
    "SECURITY_PROTOCOL=SSL, SECURITY_PROTOCOL is not a setting",
    "ssl.ca.location=ca.pem, ssl.ca.location is not a setting",
    "ssl.truststore.location=ca.pem, has no effect without security.protocol",
    "sasl.mechanism=PLAIN, has no effect without security.protocol"
  })
  void aSettingThatWouldSecureNothingIsRefusedBeforeConnecting(String setting, String cause) {
    assertThat(new Cli("produce orders -b 127.0.0.1:1 -X", setting).fails()).contains(cause);
  }
}
