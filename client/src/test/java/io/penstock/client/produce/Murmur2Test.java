package io.penstock.client.produce;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.apache.kafka.common.utils.Utils;

class Murmur2Test {
  @Property(seed = "1")
  void aKeyGoesWhereKafkaSendsIt(@ForAll byte[] key, @ForAll @IntRange(min = 1) int partitions) {
    assertThat(Murmur2.partition(key, partitions))
        .isEqualTo(Utils.toPositive(Utils.murmur2(key)) % partitions);
  }
}
