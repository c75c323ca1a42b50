package io.penstock.bench.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecordsTest {
  @Test
  void checkRefusesALostARepeatedAndACutRecord() {
    var records = new Records(100);
    byte[] first = records.next().clone();
    byte[] second = records.next().clone();
    byte[] third = records.next().clone();
    var check = new Records.Check(100);
    check.accept(0, first);

    assertThatIllegalStateException().isThrownBy(() -> check.accept(0, third));
    assertThatIllegalStateException().isThrownBy(() -> check.accept(0, first));
    assertThatIllegalStateException().isThrownBy(() -> check.accept(0, Arrays.copyOf(second, 99)));
    check.accept(0, second);
    assertThat(check.count()).isEqualTo(2);
  }

  @Test
  void everydayCheckKeepsEachThreadsOrderInEachPartition() {
    Shape shape = Shape.everyday(2).sentBy(2);
    Records records = shape.records(0);
    byte[] first = records.next().clone();
    byte[] second = records.next().clone();
    byte[] third = records.next().clone();
    Records.Check check = shape.check();

    check.accept(0, second);
    check.accept(0, shape.records(1).next());
    assertThatIllegalStateException().isThrownBy(() -> check.accept(0, first));
    assertThatIllegalStateException().isThrownBy(() -> check.accept(0, second));
    assertThatIllegalStateException()
        .isThrownBy(() -> check.accept(0, Arrays.copyOf(third, third.length + 1)));
    check.accept(1, first);
    assertThat(check.count()).isEqualTo(3);
  }

  @Test
  void everydaySizesAreLogUniformFrom20To1000() {
    Records records = Shape.everyday(1).records(0);
    int[] sizes = IntStream.range(0, 100_000).map(_ -> records.next().length).sorted().toArray();

    assertThat(sizes).startsWith(20).endsWith(1000);
    assertThat(sizes[sizes.length / 2]).as("the geometric mean").isBetween(138, 145);
  }
}
