package io.penstock.cli.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Checks that PCIe lets a card use relaxed ordering. Penstock always asks for it, but a driver that
 * cannot give it says nothing, so this reads the card's configuration space.
 */
final class RelaxedOrdering {
  private static final String CHECK = "ordering";

  // From linux/pci_regs.h.
  private static final int CAPABILITY_LIST = 0x34;
  private static final int EXPRESS_CAPABILITY = 0x10;
  private static final int DEVICE_CONTROL = 0x08;
  private static final int RELAXED_ORDERING_ENABLED = 0x10;

  /** Users other than root see only the header. */
  private static final int HEADER_BYTES = 64;

  private static final int MAX_CAPABILITIES = 48;

  private RelaxedOrdering() {}

  /** Takes the device's folder in {@code /sys/class/infiniband}. */
  static Finding check(Path device) throws IOException {
    String name = String.valueOf(device.getFileName());
    Path function = device.resolve("device");
    // A virtual function follows its physical one.
    if (Files.exists(function.resolve("physfn"))) {
      function = function.resolve("physfn");
    }
    if (!Files.exists(function.resolve("config"))) {
      return Finding.ok(CHECK, name + " is not on PCIe, so relaxed ordering changes nothing");
    }
    String slot = String.valueOf(function.toRealPath().getFileName());
    byte[] space = Files.readAllBytes(function.resolve("config"));
    if (space.length <= HEADER_BYTES) {
      return Finding.warn(
          CHECK,
          "only root can see whether PCIe lets " + name + " use relaxed ordering",
          "look for RlxdOrd+ in 'sudo lspci -vv -s %s'".formatted(slot));
    }
    return isEnabled(space)
        ? Finding.ok(CHECK, "PCIe lets " + name + " use relaxed ordering")
        : Finding.warn(
            CHECK,
            "relaxed ordering is off for %s (%s), which on some processors halves its bandwidth"
                .formatted(name, slot),
            "enable PCIe relaxed ordering in the BIOS or on the hypervisor, unless 'dmesg' says"
                + " that the kernel turned it off for this processor");
  }

  private static boolean isEnabled(byte[] space) {
    int at = space[CAPABILITY_LIST] & 0xFC;
    for (int i = 0; i < MAX_CAPABILITIES && at != 0 && at + DEVICE_CONTROL < space.length; i++) {
      if (space[at] == EXPRESS_CAPABILITY) {
        return (space[at + DEVICE_CONTROL] & RELAXED_ORDERING_ENABLED) != 0;
      }
      at = space[at + 1] & 0xFC;
    }
    return false;
  }
}
