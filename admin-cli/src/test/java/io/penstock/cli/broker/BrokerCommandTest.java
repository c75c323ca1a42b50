package io.penstock.cli.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.cli.console.Console;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** The short cut around picocli. Arguments are separated by bars. */
class BrokerCommandTest {
  private final Console console =
      Console.of(
          InputStream.nullInputStream(),
          OutputStream.nullOutputStream(),
          OutputStream.nullOutputStream(),
          false);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "broker",
        "broker|/etc/my files/broker.properties",
        "broker|--override|a.b=1|file|--override|a.b=2",
        "broker|--override|listeners=A://:1,B://[::1]:2|--override|x-y=k=v ${z} 'é'"
      })
  void readsPlainArgumentsAsPicocliDoes(String line) {
    String[] args = line.split("\\|", -1);
    var parsed = new BrokerCommand(console);
    new CommandLine(parsed).parseArgs(Arrays.copyOfRange(args, 1, args.length));

    BrokerCommand plain = BrokerCommand.ofPlainArguments(console, args);

    assertThat(plain.file).isEqualTo(parsed.file);
    assertThat(plain.overrides).isEqualTo(parsed.overrides);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "topics",
        "broker|--help",
        "broker|file|--verbose",
        "broker|one|two",
        "broker|--override",
        "broker|--override|key",
        "broker|--override|key=",
        "broker|--override|key=\"quoted\"",
        "broker|--override=key=value"
      })
  void leavesAllElseToPicocli(String line) {
    assertThat(BrokerCommand.ofPlainArguments(console, line.split("\\|", -1))).isNull();
  }
}
