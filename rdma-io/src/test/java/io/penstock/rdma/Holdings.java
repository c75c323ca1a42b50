package io.penstock.rdma;

import io.penstock.rdma.Ledger.Item;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What this process holds of the kinds that this module makes, by the ledger and by the kernel. */
public record Holdings(
    Map<Item, Long> ledger, List<String> descriptors, List<String> mappings, List<String> pinned) {
  private static final Pattern OURS =
      Pattern.compile("memfd:|eventfd|eventpoll|infiniband|uverbs|socket:|\\.segment");

  public static Holdings now() {
    // The mappings come first: Java 17 opens a socket, for good, when it first reads a file.
    try (Stream<String> mappings = lines("maps");
        Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      return new Holdings(
          Ledger.process().snapshot(),
          open.map(Holdings::target).filter(OURS.asPredicate()).sorted().toList(),
          mappings.filter(OURS.asPredicate()).toList(),
          lines("status").filter(line -> line.matches("Vm(Pin|Lck).*")).toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Stream<String> lines(String file) throws IOException {
    return Files.readAllLines(Path.of("/proc/self", file)).stream();
  }

  private static String target(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).toString();
    } catch (IOException e) {
      return "closed since it was listed";
    }
  }
}
