package io.penstock.broker.config;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The memory limit of this process's control group, as the JVM finds it. */
public final class ContainerMemory {
  private static final Pattern MACHINE_KIB = Pattern.compile("MemTotal: +(\\d+) kB");

  private ContainerMemory() {}

  /** Empty if the process may use all of the machine's memory. */
  public static OptionalLong limitBytes() {
    try {
      Matcher machine = MACHINE_KIB.matcher(Files.readString(Path.of("/proc/meminfo")));
      if (machine.find()
          && ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system
          && system.getTotalMemorySize() < Long.parseLong(machine.group(1)) * 1024) {
        return OptionalLong.of(system.getTotalMemorySize());
      }
      return OptionalLong.empty();
    } catch (IOException e) {
      return OptionalLong.empty(); // Not Linux.
    }
  }
}
