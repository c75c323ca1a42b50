package io.penstock.storage.folder;

import io.penstock.storage.disk.CheckedFile;
import io.penstock.storage.disk.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** The marks that tell a broker how its folder's last run ended. */
final class RunMarks {
  private static final String CLEAN_FILE = "clean-shutdown";
  private static final String BOOT_FILE = "boot-id";
  private static final Path KERNEL_BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

  private RunMarks() {}

  static boolean wasClean(Path folder) {
    return Files.exists(folder.resolve(CLEAN_FILE));
  }

  /** Whether the page cache is known to have been lost since the last run began. */
  static boolean machineRestarted(Path folder) throws IOException {
    return knowsBoots(folder) && !keptPageCache(folder);
  }

  /** Whether it is known to have been kept. Without both boot ids, neither is known. */
  static boolean keptPageCache(Path folder) throws IOException {
    return knowsBoots(folder)
        && Arrays.equals(
            Files.readAllBytes(folder.resolve(BOOT_FILE)), Files.readAllBytes(KERNEL_BOOT_ID));
  }

  static void begin(Path folder) throws IOException {
    Files.deleteIfExists(folder.resolve(CLEAN_FILE));
    Disk.forceFolder(folder);
  }

  /** Called once no log is left that the last restart of the machine may have torn. */
  static void noteBoot(Path folder) throws IOException {
    Path saved = folder.resolve(BOOT_FILE);
    if (Files.exists(KERNEL_BOOT_ID) && !keptPageCache(folder)) {
      CheckedFile.replace(saved, Files.readAllBytes(KERNEL_BOOT_ID), true);
      Disk.forceFolder(folder);
    }
  }

  static void endCleanly(Path folder) throws IOException {
    Files.write(folder.resolve(CLEAN_FILE), new byte[0]);
    Disk.forceFolder(folder);
  }

  private static boolean knowsBoots(Path folder) {
    return Files.exists(folder.resolve(BOOT_FILE)) && Files.exists(KERNEL_BOOT_ID);
  }
}
