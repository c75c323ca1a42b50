package io.penstock.cli.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimeConverterTest {
  @ParameterizedTest
  @ValueSource(strings = {"2025-01-31T09:00:00Z", "2025-01-31 10:00+01:00", "1738314000000"})
  void readsATime(String text) {
    assertThat(new TimeConverter().convert(text)).isEqualTo("2025-01-31T09:00:00Z");
  }

  @ParameterizedTest
  @CsvSource({"90s,PT90S", "15m,PT15M", "2h,PT2H", "7d,P7D"})
  void readsAnAge(String text, Duration age) {
    Instant before = Instant.now();
    assertThat(new TimeConverter().convert(text).plus(age)).isBetween(before, Instant.now());
  }

  @ParameterizedTest
  @ValueSource(strings = {"2025-01-31T09:00:00", "01/02/2025", "1738314000", "-5", ""})
  void refusesWhatItWouldHaveToGuess(String text) {
    assertThatThrownBy(() -> new TimeConverter().convert(text)).hasMessageContaining("write 2025");
  }
}
