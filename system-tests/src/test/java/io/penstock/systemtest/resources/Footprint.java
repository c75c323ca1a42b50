package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.KernelCounts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the kernel says that a process holds, of the kinds that a connection could leak. */
record Footprint(KernelCounts verbs, Map<String, Long> handles, List<String> lockedMemory) {
  private static final Pattern OURS =
      Pattern.compile("memfd:|eventfd|eventpoll|infiniband|socket:|/penstock-(disk|data)-\\d+/");

  static Footprint of(long pid) throws IOException {
    Path process = Path.of("/proc/" + pid);
    try (Stream<Path> open = Files.list(process.resolve("fd"))) {
      Stream<String> descriptors = open.map(link -> "descriptor " + target(link));
      Stream<String> mappings =
          Files.readAllLines(process.resolve("maps")).stream()
              .map(line -> "mapping " + line.substring(line.indexOf('/') + 1));
      return new Footprint(
          KernelCounts.ofProcess(pid),
          Stream.concat(descriptors, mappings)
              .filter(OURS.asPredicate())
              .map(name -> name.replaceAll("\\d+", ""))
              .collect(Collectors.groupingBy(name -> name, TreeMap::new, Collectors.counting())),
          Files.readAllLines(process.resolve("status")).stream()
              .filter(line -> line.matches("Vm(Pin|Lck).*"))
              .toList());
    }
  }

  /** There may be fewer handles: an earlier test's sockets may still have been closing. */
  void assertBackTo(Footprint before) {
    assertThat(verbs).isEqualTo(before.verbs);
    assertThat(lockedMemory).isEqualTo(before.lockedMemory);
    handles.forEach(
        (kind, count) ->
            assertThat(count).as(kind).isLessThanOrEqualTo(before.handles.getOrDefault(kind, 0L)));
  }

  private static String target(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).toString();
    } catch (IOException ignored) {
      return "closed since it was listed";
    }
  }
}
