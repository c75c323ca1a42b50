package io.penstock.console.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.console.page.Trouble;
import io.penstock.operations.cluster.ClusterStatus;
import io.penstock.operations.text.ByteSize;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The states that are slow to bring about in a real cluster. */
class DiagnosisTest {
  private static final Trouble SILENCE = Trouble.of(new TimeoutException());
  private static final long ROOMY = 1L << 40;

  @Test
  void aLostMajorityIsNamedWithTheVotersThatAreMissing() {
    var problems = Diagnosis.problems(checkup(ROOMY, Set.of(2, 3), SILENCE));

    assertThat(problems)
        .extracting(Diagnosis.Problem::title)
        .containsExactly("The quorum has no majority");
    assertThat(problems.getFirst().pointers())
        .extracting(Diagnosis.Pointer::id)
        .containsExactly("broker-2", "broker-3");
  }

  @Test
  void brokersThatOnlyTheConsoleCannotReachAreNoOutage() {
    assertThat(Diagnosis.problems(checkup(ROOMY, Set.of(2, 3), null)))
        .noneMatch(Diagnosis.Problem::grave)
        .extracting(Diagnosis.Problem::title)
        .containsExactly("Broker 2 is not answering", "Broker 3 is not answering");
  }

  @Test
  void aDiskWarnsBeforeItIsFull() {
    assertThat(Diagnosis.problems(checkup(ROOMY, Set.of(), null))).isEmpty();
    assertThat(Diagnosis.problems(checkup(500 << 20, Set.of(), null)).getFirst())
        .returns(false, Diagnosis.Problem::grave)
        .returns("The disk of broker 1 is nearly full", Diagnosis.Problem::title);
    assertThat(Diagnosis.problems(checkup(1 << 20, Set.of(), null)).getFirst().grave()).isTrue();
  }

  @Test
  void aReturnIsAChangeToo() {
    assertThat(
            Diagnosis.changes(checkup(ROOMY, Set.of(2), SILENCE), checkup(ROOMY, Set.of(), null)))
        .containsExactly("Broker 2 is back", "The cluster answers again");
  }

  private static Checkup checkup(long freeBytes, Set<Integer> silent, Trouble trouble) {
    var free = new ByteSize(freeBytes);
    var brokers =
        Stream.of(1, 2, 3)
            .map(id -> new ClusterStatus.Broker(id, "up", "host", null, "voter", 0, 0, null, free))
            .toList();
    var status = new ClusterStatus("id", null, brokers, 0, List.of());
    var known = new Checkup.Description(Instant.EPOCH, status, Map.of(), Map.of());
    return new Checkup(known, Map.of(), silent, trouble);
  }
}
