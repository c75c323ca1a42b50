package io.penstock.rdma;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The verbs objects that one process holds, on all devices.
 *
 * <p>The kernel records the thread that made an object, and names no owner once that thread has
 * ended. Such an object counts for every process, so that no leak can hide that way.
 */
public record KernelCounts(long queuePairs, long completionQueues, long regions, long domains) {
  private static final String QUERIES =
      """
      resource show qp
      resource show cq
      resource show mr
      resource show pd
      """;
  private static final Pattern OBJECT = Pattern.compile("\\{[^{}]*\"ifname\"[^{}]*}");
  private static final Pattern THREAD_ID = Pattern.compile("\"pid\":\\s*(\\d+)");

  /**
   * Asks the kernel, by running iproute2's {@code rdma} command.
   *
   * @throws IOException if the command is missing or fails
   */
  public static KernelCounts ofProcess(long pid) throws IOException {
    if (!Files.isDirectory(Path.of("/sys/class/infiniband"))) {
      return new KernelCounts(0, 0, 0, 0);
    }
    List<String> objects =
        OBJECT
            .matcher(SystemCommand.run(List.of("rdma", "-j", "-b", "-"), QUERIES))
            .results()
            .map(MatchResult::group)
            .filter(object -> belongs(object, pid))
            .toList();
    long queuePairs = withField(objects, "lqpn");
    long completionQueues = withField(objects, "cqe");
    long regions = withField(objects, "mrlen");
    return new KernelCounts(
        queuePairs,
        completionQueues,
        regions,
        objects.size() - queuePairs - completionQueues - regions);
  }

  /** What the kernel should say if the ledger is right. */
  public static KernelCounts expectedBy(Ledger ledger) {
    return new KernelCounts(
        ledger.count(Ledger.Item.QUEUE_PAIRS),
        ledger.count(Ledger.Item.COMPLETION_QUEUES),
        ledger.count(Ledger.Item.REGIONS),
        ledger.count(Ledger.Item.DOMAINS));
  }

  private static long withField(List<String> objects, String field) {
    return objects.stream().filter(object -> object.contains('"' + field + "\":")).count();
  }

  private static boolean belongs(String object, long pid) {
    Matcher thread = THREAD_ID.matcher(object);
    if (thread.find()) {
      return Files.exists(Path.of("/proc/" + pid + "/task/" + thread.group(1)));
    }
    // The kernel's own objects have the name of their module instead.
    return !object.contains("\"comm\"");
  }
}
