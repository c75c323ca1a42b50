package io.penstock.systemtest.harness;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Where the tests run: an ordinary machine, or the emulated guest that has an RDMA device. */
public final class Machine {
  private static final Optional<String> RDMA_ADDRESS =
      Optional.ofNullable(System.getenv("RDMA_ADDR"));
  private static final int GUEST_SLOWDOWN = 5;

  // Below the kernel's range for outgoing connections, so none can take a stopped broker's port.
  private static final int FIRST_PORT = 20_000;
  private static final int LAST_PORT = 32_000;
  private static final int PORT_ATTEMPTS = 1_000;
  private static final List<DatagramSocket> RESERVATIONS = new CopyOnWriteArrayList<>();

  private Machine() {}

  /** The address that brokers listen on: the RDMA device's if there is one, or else loopback. */
  public static String address() {
    return RDMA_ADDRESS.orElse("127.0.0.1");
  }

  public static boolean hasRdma() {
    return RDMA_ADDRESS.isPresent();
  }

  /** The project's top folder. Tests run in it or in one of its modules. */
  public static Path checkout() {
    Path here = Path.of("").toAbsolutePath();
    return Files.exists(here.resolve("bin/penstock")) ? here : here.getParent();
  }

  /** A timeout, stretched for the guest's emulated processor. */
  public static Duration scaled(Duration timeout) {
    return hasRdma() ? timeout.multipliedBy(GUEST_SLOWDOWN) : timeout;
  }

  /** How long anything may take before the test gives up on it. */
  public static Duration patience() {
    return scaled(Duration.ofSeconds(90));
  }

  /** Awaitility, with {@link #patience}, checking on the caller's thread. */
  public static ConditionFactory await(String what) {
    return Awaitility.await(what)
        .atMost(patience())
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(scaled(Duration.ofMillis(25)))
        .dontCatchUncaughtExceptions();
  }

  /** A TCP port that no other test takes while this JVM lives, even a test in another JVM. */
  public static int freePort() {
    return freePorts(1);
  }

  /** The first of several such ports in a row. */
  public static int freePorts(int count) {
    IOException taken = null;
    for (int attempt = 0; attempt < PORT_ATTEMPTS; attempt++) {
      int first = ThreadLocalRandom.current().nextInt(FIRST_PORT, LAST_PORT);
      try {
        for (int port = first; port < first + count; port++) {
          new ServerSocket(port).close();
          // The UDP port of the same number serves as the lock.
          RESERVATIONS.add(new DatagramSocket(port));
        }
        return first;
      } catch (IOException e) {
        taken = e;
      }
    }
    throw new AssertionError("Found no free port", taken);
  }
}
