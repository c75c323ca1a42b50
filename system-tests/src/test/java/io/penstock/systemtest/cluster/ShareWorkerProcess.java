package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.cluster.ShareHistory.Delivery;
import io.penstock.systemtest.cluster.ShareHistory.Job;
import io.penstock.systemtest.cluster.ShareHistory.Mishap;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.AcknowledgeType;

/** One life of a {@link ShareWorker}. What it notes and what is done to it go into the history. */
final class ShareWorkerProcess {
  final String kind;
  final String name;

  private final ShareHistory history;
  private final Child process;
  private final List<Delivery> lastPoll = new ArrayList<>();
  private long journalPosition;
  private long frozenNs = ShareHistory.NEVER;
  private long newestConfirmedNs = Long.MIN_VALUE;

  ShareWorkerProcess(Rig rig, ShareHistory history, String servers, String kind, int number) {
    this.history = history;
    this.kind = kind;
    name = kind + "-" + number;
    process =
        rig.java(ShareWorker.class, servers, kind, String.valueOf(Saboteur.SEED * 1000 + number))
            .jvmOptions("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
            .start();
  }

  /** Whether it has had an answer confirmed for a job that was sent after that time. */
  boolean hasWorkedSince(long timeNs) {
    readJournal();
    return newestConfirmedNs > timeNs;
  }

  void assertAlive() {
    assertThat(process.isAlive()).as(() -> name + " is running: " + process.stderr()).isTrue();
  }

  boolean isFrozen() {
    return frozenNs != ShareHistory.NEVER;
  }

  /** Stops it wherever it is. */
  void freeze() {
    frozenNs = System.nanoTime();
    process.freeze();
  }

  /** Stops it between taking jobs and answering them. */
  void freezeWithJobs() {
    Machine.await(name + " to hold a job")
        .pollInterval(Duration.ofMillis(5))
        .until(
            () -> {
              if (holdsJobs()) {
                freeze();
                if (!holdsJobs()) {
                  thaw();
                }
              }
              return isFrozen();
            });
  }

  void thaw() {
    // Noted first, since the worker may have a job before the signal's sender has ended.
    history.freezes.add(new Mishap(name, new Period(frozenNs, System.nanoTime())));
    process.thaw();
    frozenNs = ShareHistory.NEVER;
  }

  void kill() {
    long killNs = System.nanoTime();
    process.kill();
    history.disconnections.add(new Mishap(name, new Period(killNs, ShareHistory.NEVER)));
    readJournal();
  }

  private boolean holdsJobs() {
    readJournal();
    return !lastPoll.isEmpty() && lastPoll.getLast().answer == null;
  }

  private void readJournal() {
    try (InputStream journal = Files.newInputStream(process.stdoutFile())) {
      journal.skipNBytes(journalPosition);
      String text = new String(journal.readAllBytes(), UTF_8);
      String wholeLines = text.substring(0, text.lastIndexOf('\n') + 1);
      journalPosition += wholeLines.length();
      wholeLines.lines().forEach(line -> apply(line.split(" ", -1)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void apply(String[] words) {
    long timeNs = Long.parseLong(words[1]);
    switch (words[0]) {
      case "got" -> {
        lastPoll.removeIf(each -> each.answer != null);
        var job = new Job(Integer.parseInt(words[3]), Long.parseLong(words[4]));
        var delivery =
            new Delivery(name, job, Integer.parseInt(words[5]), Long.parseLong(words[2]), timeNs);
        delivery.leaderEpoch = Integer.parseInt(words[6]);
        delivery.sentNs = Long.parseLong(words[7]);
        lastPoll.add(delivery);
        history.deliveries.add(delivery);
      }
      case "answered" -> {
        for (int i = 0; i < lastPoll.size(); i++) {
          lastPoll.get(i).answer = AcknowledgeType.valueOf(words[2 + i]);
          lastPoll.get(i).answeredNs = timeNs;
        }
      }
      case "confirmed" -> {
        for (Delivery each : lastPoll) {
          if (each.job.partition() == Integer.parseInt(words[2])) {
            each.confirmedNs = timeNs;
            newestConfirmedNs = Math.max(newestConfirmedNs, each.sentNs);
          }
        }
      }
      case "disconnected" ->
          history.disconnections.add(
              new Mishap(name, new Period(lastPoll.getFirst().idleNs, timeNs)));
      default -> throw new AssertionError(name + " wrote " + String.join(" ", words));
    }
  }
}
