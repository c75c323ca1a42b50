package io.penstock.systemtest.work;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@RdmaTest
class RdmaWorkTest extends OneSidedWork {
  RdmaWorkTest() {
    super(Transport.RDMA);
  }

  @Override
  @Test
  @Tag("long") // Thousands of partitions take minutes on an emulated processor.
  void aRecordCostsAboutTheSameAmongManyPartitionsAsAmongFew() throws Exception {
    compareManyPartitionsWithFew();
  }

  /** The first budget has room for small windows, and the second for none. */
  @ParameterizedTest
  @ValueSource(ints = {16 << 20, 2 << 20})
  void manyPartitionsShareThePinnedBudget(int budgetBytes) throws Exception {
    readEveryPartition(Map.of("rdma.pinned.bytes", "" + budgetBytes), 50_000);
  }
}
