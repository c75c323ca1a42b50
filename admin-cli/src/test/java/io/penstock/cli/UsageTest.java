package io.penstock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.cli.console.Console;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the command does with no broker to talk to. */
class UsageTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          topcs                                     | did you mean topics?
          topics                                    | name a command: accept-loss, alter
          topics create                             | see 'penstock topics create --help'
          topics create t --partitions many         | 'many' is not an int
          topics alter t                            | nothing to alter
          topics list -b nowhere                    | write HOST:PORT
          topics list --command-config no-such-file | no-such-file
          groups reset-offsets g                    | --to-earliest
          acls add --principal a --producer         | pass --topic
          acls add --principal a --topic t          | pass --operation
          users set alice                           | no password
          cluster voters add 4                      | write ID@HOST:PORT
          cluster up --brokers 0                    | give 1 to 9
          broker --override log.dirz=x              | did you mean log.dirs
          demo --records 0                          | give 1 or more
          demo --console --records 9                | leave out --records
          console --listen 8080                     | write HOST:PORT
          console --listen 0.0.0.0:8080             | needs TLS and a login
          console --tls-key key.pem                 | --tls-certificate
          produce t --json --key k                  | pass one
          consume t --transport udp                 | 'udp'
          consume t --group g --offset 3            | groups reset-offsets
          """)
  void aMistakeGetsOneLineWithTheFix(String command, String fix) {
    assertThat(new Cli(command).fails()).contains(fix);
  }

  @Test
  void anAbsentBrokerIsNamed() throws IOException {
    // Bound but not listening, so the port is this test's and refuses connections.
    try (Socket closed = new Socket()) {
      closed.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
      String address = "127.0.0.1:" + closed.getLocalPort();
      assertThat(new Cli("topics list --timeout 1 -b", address).fails())
          .contains("no broker at " + address, "penstock broker");
    }
  }

  @Test
  void helpGoesToStandardOutputAtEveryLevel() {
    assertThat(new Cli("--help").succeeds().stdout()).contains("topics", "cluster");
    assertThat(new Cli("cluster voters add -h").succeeds().stdout()).contains("--bootstrap-server");
  }

  @Test
  void completionKnowsNestedCommands() {
    assertThat(new Cli("completion").succeeds().stdout())
        .contains("reset-offsets", "--replication-factor", "complete -F _complete_penstock");
  }

  @Test
  void aClosedPipeEndsQuietly() throws IOException {
    Pipe pipe = Pipe.open();
    pipe.source().close();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    try (var out = Channels.newOutputStream(pipe.sink())) {
      Console console = Console.of(InputStream.nullInputStream(), out, err, false);
      assertThat(Penstock.run(console, "completion")).isZero();
    }
    assertThat(err.size()).isZero();
  }
}
