package io.penstock.rdma.linux;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.util.Set;

/** Says whether native calls can work here. Touching this class is safe on any platform. */
public final class Platform {
  private static final String OS_NAME = System.getProperty("os.name");
  private static final String ARCHITECTURE = System.getProperty("os.arch");

  static final boolean X86_64 = ARCHITECTURE.equals("amd64");

  private Platform() {}

  /**
   * Throws unless this is a platform whose structure layouts the module knows, and C can be called.
   */
  public static void require() {
    require(OS_NAME, ARCHITECTURE);
    Bindings.get();
  }

  static void require(String osName, String architecture) {
    if (!osName.equals("Linux") || !Set.of("amd64", "aarch64").contains(architecture)) {
      throw new TransportException(
          Reason.UNAVAILABLE,
          "one-sided transports need Linux on x86-64 or aarch64, and this is %s on %s"
              .formatted(osName, architecture));
    }
  }
}
