package io.penstock.systemtest.work;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.rdma.Ledger;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ShmWorkTest extends OneSidedWork {
  ShmWorkTest() {
    super(Transport.SHM);
  }

  @Test
  void writingCostsAboutTheSameAmongManyPartitionsAsAmongFew() throws Exception {
    Work few = writing(Work.FEW);
    writing(Work.MANY).assertAboutTheSameAs(few);
  }

  private Work writing(int partitions) throws Exception {
    // A checkpoint of every log that was written would be counted too.
    var stage =
        new Stage(rig, partitions, Map.of("log.flush.offset.checkpoint.interval.ms", "3600000"));
    return stage.workOfWriting(Transport.SHM, Work.Meter.allocatedBytes());
  }

  @Test
  void mappedSegmentsHoldNoDescriptorOnEitherSide() throws Exception {
    long before = Ledger.process().snapshot().get(Ledger.Item.DESCRIPTORS);
    readEveryPartition(Map.of(), 100);
    assertThat(Ledger.process().snapshot().get(Ledger.Item.DESCRIPTORS)).isLessThan(before + 50);
  }
}
