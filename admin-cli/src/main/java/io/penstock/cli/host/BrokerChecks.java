package io.penstock.cli.host;

import io.penstock.link.TransportUnavailableException;
import io.penstock.link.network.Dialer;
import io.penstock.link.onesided.Inspection;
import io.penstock.protocol.control.ControlReply.Facts;
import io.penstock.protocol.control.PathEnd;
import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.TransportException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.AuthorizationException;

/** Checks a live broker, and the ways to it over {@code rdma} and {@code shm}. */
final class BrokerChecks {
  private static final String BUDGET = "pinned budget";

  /** With IP and ICMP headers, a ping this much above the MTU is as long as a RoCE packet. */
  private static final int PING_EXTRA_BYTES = 32;

  private BrokerChecks() {}

  static List<Finding> run(Dialer dialer, Node broker) {
    Inspection seen;
    try {
      seen = Inspection.of(dialer, broker);
    } catch (KafkaException e) {
      return List.of(
          Finding.fail(
              "connection",
              String.valueOf(e.getMessage()),
              "this host must reach the broker's advertised.listeners by TCP, on rdma too"));
    }
    List<Finding> findings = new ArrayList<>();
    seen.facts().ifPresent(facts -> findings.addAll(machine(facts)));
    seen.factsRefusal().ifPresent(refusal -> findings.add(untold(refusal)));
    seen.here()
        .ifPresent(
            here -> findings.addAll(PathChecks.run(here, seen.there(), dialer.settings().rdma())));
    seen.failure()
        .ifPresentOrElse(
            failure -> findings.add(failed(failure, seen)),
            () -> findings.addAll(worked(seen.here().orElseThrow(), seen.atomics())));
    findings.add(ShmCheck.run(dialer, broker, /* required= */ false));
    return findings;
  }

  private static List<Finding> machine(Facts facts) {
    List<Finding> findings = new ArrayList<>();
    findings.add(RdmaChecks.kernel(facts.kernel()));
    if (facts.rdmaCore() >= 0) {
      findings.add(RdmaChecks.release(OptionalInt.of(facts.rdmaCore())));
    }
    long limitBytes = facts.lockedLimitBytes();
    findings.add(RdmaChecks.lockedMemory(new LockedMemory(limitBytes, limitBytes >= 0)));
    findings.add(budget(facts));
    return findings;
  }

  static Finding budget(Facts facts) {
    String detail =
        "clients hold %,d of %,d KiB"
            .formatted(facts.leasedBytes() / 1024, facts.budgetBytes() / 1024);
    // Windows and rings have begun to shrink well before this.
    return facts.leasedBytes() < facts.budgetBytes() / 4 * 3
        ? Finding.ok(BUDGET, detail)
        : Finding.warn(BUDGET, detail + ", so new ones may get tcp", facts.howToRaiseBudget());
  }

  private static Finding untold(KafkaException refusal) {
    return Finding.warn(
        "broker's side",
        "it was not checked: " + refusal.getMessage(),
        refusal instanceof AuthorizationException
            ? "log in as a user with Describe on the cluster (--command-config)"
            : "upgrade the broker, or run 'penstock doctor' on its host");
  }

  private static List<Finding> worked(PathEnd here, boolean atomics) {
    String packets = "small packets and full ones of %d bytes".formatted(here.mtuBytes());
    return List.of(
        Finding.ok("rdma", "reads and writes of the broker's memory worked, with " + packets),
        atomics
            ? Finding.ok("atomics", "a fetch-and-add on the broker's memory worked")
            : Finding.warn(
                "atomics",
                "they do not work between these devices, so offsets are committed by request",
                "nothing is lost; see atomic_cap in 'ibv_devinfo -v' on both hosts"));
  }

  private static Finding failed(Inspection.Failure failure, Inspection seen) {
    return Finding.fail("rdma", String.valueOf(failure.cause().getMessage()), fix(failure, seen));
  }

  private static String fix(Inspection.Failure failure, Inspection seen) {
    RuntimeException cause = failure.cause();
    var refusal = cause instanceof TransportUnavailableException e ? e.reason() : null;
    if (refusal == TransportUnavailableException.Reason.EXHAUSTED
        || (cause instanceof TransportException e
            && e.reason() == TransportException.Reason.LIMIT)) {
      return "raise the limit that it names";
    } else if (refusal == TransportUnavailableException.Reason.NOT_OFFERED) {
      return "change that on the broker; 'penstock doctor' on its host says more";
    } else if (cause instanceof AuthorizationException) {
      return "log in as a user with the ACL that it names";
    }
    return switch (failure.step()) {
      case CHOICE ->
          "this host needs a device with a route to the broker's; if it has one, name it with"
              + " -X penstock.rdma.device=NAME";
      case SESSION -> "the broker refused this path; change the setting or the route that it names";
      case PROBE -> howToFindLoss(seen);
    };
  }

  private static String howToFindLoss(Inspection seen) {
    PathEnd here = seen.here().orElseThrow();
    if (here.infiniBand()) {
      return "see that both ports are full members of the partition, and try 'ibping'";
    }
    return "every hop must pass UDP port 4791 both ways, and 'ping -M do -I %s -s %d %s'"
        .formatted(
            here.address(),
            here.mtuBytes() + PING_EXTRA_BYTES,
            seen.there().map(PathEnd::address).orElse("BROKER"));
  }
}
