package io.penstock.operations.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnitsTest {
  @ParameterizedTest
  @CsvSource({
    "retention.ms, 1h, 3600000",
    "retention.ms, 1.5d, 129600000",
    "segment.ms, 15m, 900000",
    "flush.ms, 250ms, 250",
    "retention.ms, -1, -1",
    "retention.ms, 9223372036854775807, 9223372036854775807",
    "retention.bytes, 10GiB, 10737418240",
    "retention.bytes, 10 GB, 10000000000",
    "log.scrub.bytes.per.second, 0.5MiB, 524288",
    "producer_byte_rate, 1kB, 1000",
    "broker.rack, 1h, 1h"
  })
  void aUnitIsReadByItsKey(String key, String value, String sent) {
    assertThat(Units.resolve(key, value)).isEqualTo(sent);
  }

  @ParameterizedTest
  @CsvSource({
    "retention.ms, 1M, unknown unit",
    "retention.ms, 1GiB, unknown unit",
    "retention.bytes, 1G, unknown unit",
    "retention.bytes, 1Gb, unknown unit",
    "retention.bytes, 1h, unknown unit",
    "flush.ms, 0.5ms, whole number",
    "retention.bytes, 8388608TiB, below 2^63"
  })
  void nothingIsGuessedOrRounded(String key, String value, String reason) {
    assertThatThrownBy(() -> Units.resolve(key, value)).hasMessageContainingAll(key, reason);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0B",
    "1023, 1023B",
    "1536, 1.5KiB",
    "1048575, 1.0MiB",
    "10737418240, 10.0GiB",
    "9223372036854775807, 8.0EiB"
  })
  void aSizeIsShownAsOneWord(long bytes, String shown) {
    assertThat(new ByteSize(bytes)).hasToString(shown);
  }
}
