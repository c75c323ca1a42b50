package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PartitionReader;
import io.penstock.client.PenstockClient;
import io.penstock.systemtest.onesided.Payloads;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;

/** A client of another Unix user. It reads its topic, then tries what it must not be able to do. */
final class Stranger {
  private Stranger() {}

  /** Takes {@link Site#childArguments}, the broker's pid, and the path of each of its files. */
  public static void main(String[] arguments) throws IOException {
    try (var client = new PenstockClient(Site.childSettings(arguments, Site.BOB))) {
      PartitionReader reader = client.openReader(new TopicPartition("allowed", 0), 0);
      Payloads.read(reader, 0, 10, 100);
      assertThatThrownBy(
              () -> Payloads.read(client.openReader(new TopicPartition("secret", 0), 0), 0, 1, 100))
          .isInstanceOf(TopicAuthorizationException.class);
      assertThatThrownBy(() -> Payloads.write(client.openWriter(reader.partition()), 10, 11, 100))
          .isInstanceOf(AuthorizationException.class);

      List<String> files = List.of(arguments).subList(4, arguments.length);
      for (String file : files) {
        assertDenied(Path.of(file), StandardOpenOption.READ);
        assertDenied(Path.of(file), StandardOpenOption.WRITE);
      }
      assertDenied(Path.of("/proc", arguments[3], "mem"), StandardOpenOption.READ);
      assertDenied(Path.of("/proc", arguments[3], "fd", "0"), StandardOpenOption.READ);
      assertLogIsMappedForReadingOnly();
      System.out.println(
          System.getProperty("user.name") + " read on " + reader.transport().orElseThrow());
    }
  }

  private static void assertDenied(Path file, StandardOpenOption how) {
    assertThatThrownBy(() -> FileChannel.open(file, how).close(), "%s %s", how, file)
        .isInstanceOf(AccessDeniedException.class);
  }

  /** Without the kernel's flag "may write", mprotect cannot make a mapping writable. */
  private static void assertLogIsMappedForReadingOnly() throws IOException {
    List<String> flags = new ArrayList<>();
    boolean ofTheLog = false;
    for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
      if (line.matches("\\p{XDigit}+-\\p{XDigit}+ .*")) {
        ofTheLog = line.contains("/penstock-disk-") || line.contains("penstock-status");
      } else if (ofTheLog && line.startsWith("VmFlags:")) {
        flags.add(line);
      }
    }
    assertThat(flags)
        .as("a segment and a status table")
        .hasSize(2)
        .noneMatch(line -> line.contains(" mw"));
  }
}
