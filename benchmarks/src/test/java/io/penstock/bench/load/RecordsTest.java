package io.penstock.bench.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class RecordsTest {
  @Test
  void checkRefusesALostARepeatedAndACutRecord() {
    var records = new Records(100);
    byte[] first = records.next().clone();
    byte[] second = records.next().clone();
    byte[] third = records.next().clone();
    var check = new Records.Check(100);
    check.accept(first);

    assertThatIllegalStateException().isThrownBy(() -> check.accept(third));
    assertThatIllegalStateException().isThrownBy(() -> check.accept(first));
    assertThatIllegalStateException().isThrownBy(() -> check.accept(Arrays.copyOf(second, 99)));
    check.accept(second);
    assertThat(check.count()).isEqualTo(2);
  }
}
