package io.penstock.rdma.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.Domain;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Drives both sides through seeded schedules of work, endings and faults. */
@EnabledOnOs(OS.LINUX)
class RandomSchedulesTest {
  private static final int STEPS = 120;

  @Test
  void noScheduleLeaksBreaksARuleOrReadsAWrongValue() {
    for (int seed = 0; seed < Integer.getInteger("penstock.seeds", 100); seed++) {
      try (FakeRig rig = new FakeRig(new FakeVerbs())) {
        new Schedule(rig, new Random(seed)).run();
      } catch (RuntimeException | AssertionError e) {
        throw new AssertionError("seed " + seed + " failed", e);
      }
    }
  }

  private static final class Schedule {
    private final FakeRig rig;
    private final FakeVerbs verbs;
    private final Random random;
    private final List<Domain> domains = new ArrayList<>();
    private final List<FakeRig.Link> links = new ArrayList<>();
    private int resetsSeen;

    Schedule(FakeRig rig, Random random) {
      this.rig = rig;
      this.verbs = rig.verbs;
      this.random = random;
      verbs.reorders = random;
    }

    void run() {
      for (int step = 0; step < STEPS; step++) {
        try {
          step();
        } catch (TransportException e) {
          assertThat(e.reason()).isNotEqualTo(Reason.MALFORMED);
        }
        if (rig.resets.size() > resetsSeen) {
          resetsSeen = rig.resets.size();
          domains.clear();
        }
        rig.audit();
      }
      assertThat(links).allMatch(link -> link.heard().failures.size() <= 1);
    }

    private void step() {
      switch (random.nextInt(12)) {
        case 0 -> domains.add(rig.host.newDomain());
        case 1, 2, 3 -> any(domains).ifPresent(domain -> links.add(rig.connect(domain)));
        case 4, 5, 6 -> any(links).ifPresent(this::use);
        case 7, 8 -> any(links).ifPresent(this::end);
        case 9 -> rig.loop.turn(0);
        case 10 -> rig.passSeconds(random.nextInt(8));
        default -> changeFaults();
      }
    }

    private void use(FakeRig.Link link) {
      long word = 8L * links.indexOf(link);
      long value = random.nextLong();
      link.remote().writeLong(word, value);
      assertThat(link.remote().fetchAndAdd(word, 1)).isEqualTo(value);
      assertThat(link.remote().readLong(word)).isEqualTo(value + 1);
      // Left in flight.
      link.client().ringDoorbell();
      link.remote().postCompareAndSwap(1 << 19, 0, 0);
    }

    private void end(FakeRig.Link link) {
      switch (random.nextInt(5)) {
        case 0 -> link.client().abort("a missed heartbeat");
        case 1 -> link.host().close();
        case 2 -> link.region().close();
        case 3 -> {
          links.remove(link);
          link.client().close();
        }
        default -> any(domains).filter(domains::remove).ifPresent(Domain::close);
      }
    }

    private void changeFaults() {
      switch (random.nextInt(8)) {
        case 0 -> verbs.faults = (call, kind) -> random.nextInt(20) == 0;
        case 1 ->
            verbs.faults = (call, kind) -> call == FakeVerbs.Call.DESTROY && random.nextBoolean();
        case 2 -> verbs.withholdsCompletions = true;
        case 3 -> verbs.devices.clear();
        case 4 -> verbs.asyncEvents.add(Ibv.EVENT_DEVICE_FATAL);
        default -> {
          verbs.faults = FakeVerbs.Faults.NONE;
          verbs.withholdsCompletions = false;
          verbs.addDevice("nic0", 1024, false, true);
        }
      }
    }

    private <T> Optional<T> any(List<T> from) {
      return from.isEmpty() ? Optional.empty() : Optional.of(from.get(random.nextInt(from.size())));
    }
  }
}
