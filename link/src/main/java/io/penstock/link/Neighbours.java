package io.penstock.link;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.link.TransportUnavailableException.Reason;
import io.penstock.link.network.Failures;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;

/**
 * Which brokers share their memory with this process. Neither a name nor an address tells that of a
 * container, so it goes by what became of attempts to connect. Safe for any thread.
 */
public final class Neighbours {
  private static final long FAR_FOR_NS = SECONDS.toNanos(60);
  private static final long UNKNOWN_FOR_NS = SECONDS.toNanos(1);

  private enum Reach {
    NEAR,
    FAR,
    UNKNOWN
  }

  private record Finding(Reach reach, long atNs) {
    boolean isStale() {
      long ageNs = System.nanoTime() - atNs;
      return reach != Reach.NEAR && ageNs > (reach == Reach.FAR ? FAR_FOR_NS : UNKNOWN_FOR_NS);
    }
  }

  private final @Nullable Connector shm;
  private final Map<Node, Finding> findings = new ConcurrentHashMap<>();
  private final Map<Node, CompletableFuture<?>> trials = new ConcurrentHashMap<>();

  Neighbours(@Nullable Connector shm) {
    this.shm = shm;
  }

  /** Whether the last attempt got {@code shm}. */
  public boolean isNear(Node broker) {
    Finding finding = findings.get(broker);
    return finding != null && finding.reach() == Reach.NEAR;
  }

  /** Whether the last attempt found {@code shm} out of reach or not on offer. */
  public boolean isFar(Node broker) {
    Finding finding = findings.get(broker);
    return finding != null && finding.reach() == Reach.FAR;
  }

  /** Makes an attempt unless a recent one tells, and then runs {@code onNews} on any thread. */
  public void findOut(Node broker, Runnable onNews) {
    Connector connector = shm;
    Finding finding = findings.get(broker);
    if (connector == null || (finding != null && !finding.isStale())) {
      return;
    }
    var trial =
        trials.compute(
            broker,
            (unused, last) ->
                last != null && !last.isDone()
                    ? last
                    : CompletableFuture.completedFuture(connector)
                        .thenCompose(same -> open(same, broker))
                        .thenAccept(ReadLink::close));
    var unused = trial.whenComplete((result, failure) -> onNews.run());
  }

  /** Opens a link, and takes note of the outcome if it is on {@code shm}. */
  CompletableFuture<ReadLink> open(Connector connector, Node broker) {
    CompletableFuture<ReadLink> opened = connector.openReadLink(broker);
    return connector.transport() != Transport.SHM
        ? opened
        : opened.whenComplete(
            (link, failure) ->
                findings.put(broker, new Finding(judge(failure), System.nanoTime())));
  }

  private static Reach judge(@Nullable Throwable failure) {
    if (failure == null) {
      return Reach.NEAR;
    }
    return Failures.unwrap(failure) instanceof TransportUnavailableException why
            && (why.reason() == Reason.UNREACHABLE || why.reason() == Reason.NOT_OFFERED)
        ? Reach.FAR
        : Reach.UNKNOWN;
  }
}
