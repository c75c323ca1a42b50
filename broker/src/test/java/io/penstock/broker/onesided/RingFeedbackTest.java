package io.penstock.broker.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.network.ErrorCounts;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.MirrorSource;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class RingFeedbackTest {
  private final RingFeedback feedback =
      new RingFeedback(
          ByteBuffer.allocateDirect(RingLayout.DATA), MirrorSource.SHARED, new ErrorCounts());

  @Test
  void aRecalledRingIsDueBackOnceTheBrokerOwesItsWriterNothing() {
    feedback.flush(false);
    assertThat(feedback.isDueBack()).isFalse();

    feedback.recall();
    feedback.flush(true);
    assertThat(feedback.isDueBack()).isFalse();

    feedback.flush(false);
    assertThat(feedback.isDueBack()).isTrue();
  }

  @Test
  void aWriterCannotPutOffARecallByWritingOn() {
    feedback.answerStored(0, 0);
    feedback.recall();
    for (int batch = 0; batch < RingLayout.MAX_IN_FLIGHT; batch++) {
      feedback.flush(true);
      assertThat(feedback.isDueBack()).isFalse();
      feedback.answerStored(0, 0);
    }

    feedback.flush(true);

    assertThat(feedback.isDueBack()).isTrue();
  }
}
