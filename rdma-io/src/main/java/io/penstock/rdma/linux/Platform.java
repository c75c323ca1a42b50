package io.penstock.rdma.linux;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/** Says whether native calls can work here. Touching this class is safe on any platform. */
public final class Platform {
  private static final String OS_NAME = System.getProperty("os.name");
  private static final String ARCHITECTURE = System.getProperty("os.arch");

  static final boolean X86_64 = ARCHITECTURE.equals("amd64");

  private Platform() {}

  /** Throws unless this is a platform whose structure layouts the module knows. */
  public static void require() {
    require(OS_NAME, ARCHITECTURE);
    if (!nativeAccessAllowed()) {
      throw new TransportException(
          Reason.UNAVAILABLE,
          "native access is denied; start Java with --enable-native-access=ALL-UNNAMED");
    }
  }

  static void require(String osName, String architecture) {
    if (!osName.equals("Linux") || !Set.of("amd64", "aarch64").contains(architecture)) {
      throw new TransportException(
          Reason.UNAVAILABLE,
          "one-sided transports need Linux on x86-64 or aarch64, and this is %s on %s"
              .formatted(osName, architecture));
    }
  }

  private static boolean nativeAccessAllowed() {
    try {
      return MemorySegment.NULL.reinterpret(0).byteSize() == 0;
    } catch (IllegalCallerException e) {
      return false;
    }
  }
}
