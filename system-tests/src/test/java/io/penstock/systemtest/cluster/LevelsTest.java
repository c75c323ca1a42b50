package io.penstock.systemtest.cluster;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.cluster.Levels.Gauge;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LevelsTest {
  private static final int CHAPTERS_OF_AN_HOUR = 24;

  @Test
  void oneDescriptorLeakedInEachChapterIsNoticed() {
    assertThat(withDescriptors(chapter -> 100 + chapter).risen())
        .singleElement()
        .asString()
        .contains("DESCRIPTORS from 103 to 120");
  }

  @Test
  void warmingUpAndALastBurstAreNoLeak() {
    assertThat(withDescriptors(chapter -> Math.min(chapter, 2) * 100).risen()).isEmpty();
    assertThat(withDescriptors(chapter -> chapter / (CHAPTERS_OF_AN_HOUR - 1) * 100).risen())
        .isEmpty();
  }

  private static Levels withDescriptors(IntUnaryOperator byChapter) {
    Levels levels = new Levels("broker");
    for (int chapter = 0; chapter < CHAPTERS_OF_AN_HOUR; chapter++) {
      long descriptors = byChapter.applyAsInt(chapter);
      levels.add(
          Stream.of(Gauge.values())
              .collect(
                  toMap(gauge -> gauge, gauge -> gauge == Gauge.DESCRIPTORS ? descriptors : 0)));
    }
    return levels;
  }
}
