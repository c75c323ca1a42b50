package io.penstock.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.time.Duration;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * The device that {@link RdmaTest} needs, and the check that the kernel's counts are the same
 * afterwards. Tests that overlap share those counts, and are checked together with their class.
 */
public final class RdmaDevice
    implements ExecutionCondition,
        BeforeAllCallback,
        BeforeEachCallback,
        AfterEachCallback,
        AfterAllCallback {
  private static final String ADDRESS = System.getenv("RDMA_ADDR");

  private KernelCounts beforeClass;
  private KernelCounts beforeTest;

  /** The local address that the device carries. */
  public static InetAddress address() {
    return Addresses.of(ADDRESS);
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
  public void beforeAll(ExtensionContext context) {
    beforeClass = kernelCounts();
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    if (context.getExecutionMode() == ExecutionMode.SAME_THREAD) {
      beforeTest = kernelCounts();
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (context.getExecutionMode() == ExecutionMode.SAME_THREAD) {
      awaitCounts(beforeTest);
    }
  }

  @Override
  public void afterAll(ExtensionContext context) {
    awaitCounts(beforeClass);
  }

  private static void awaitCounts(KernelCounts before) {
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
