package io.penstock.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.time.Duration;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The device that {@link RdmaTest} needs, and the checks that come with it. */
public final class RdmaDevice implements ExecutionCondition, BeforeEachCallback, AfterEachCallback {
  private static final String ADDRESS = System.getenv("RDMA_ADDR");

  private KernelCounts before;

  /** The local address that the device carries. */
  public static InetAddress address() {
    return InetAddress.ofLiteral(ADDRESS);
  }

  /** What the kernel counts for this process. */
  public static KernelCounts kernelCounts() {
    try {
      return KernelCounts.ofProcess(ProcessHandle.current().pid());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    return ADDRESS == null
        ? ConditionEvaluationResult.disabled(
            "needs an RDMA device: run tools/rdma-tests, or set RDMA_ADDR to a device's address")
        : ConditionEvaluationResult.enabled("RDMA_ADDR is set");
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    before = kernelCounts();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () ->
                assertThat(kernelCounts())
                    .as("the verbs objects that the kernel counts for this process")
                    .isEqualTo(before));
  }
}
