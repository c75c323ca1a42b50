package io.penstock.systemtest.cluster;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A broker's own ext4, in a file. That file has only what the kernel has written out, so a copy of
 * it is what a power cut would leave. The caller has a mount namespace to itself, with which the
 * mounts and their loop devices end.
 */
final class LoopDisk implements AutoCloseable {
  /** Without {@code commit}, the journal would make unforced changes durable every five seconds. */
  private static final String MOUNT =
      "mount -t ext4 -o loop,noatime,commit=600 \"$image\" \"$disk\"";

  private final Rig rig;
  private final Path image;
  private final Path disk;

  /** Moves the folder of a broker that has not started yet. */
  LoopDisk(Rig rig, BrokerProcess broker) {
    this.rig = rig;
    image = rig.newFolder("image-" + broker.id()).resolve("ext4");
    disk = broker.dataFolder();
    broker.set("log.dirs", disk.resolve("data"));
    shell(
        """
        truncate -s 192M "$image"
        mkfs.ext4 -q -b 4096 -m 0 -N 16384 -E lazy_itable_init=0,lazy_journal_init=0 "$image"
        """
            + MOUNT);
  }

  /** Takes all but this much of what is free, as another program might. */
  void fill(long spareBytes) {
    long bytes = Math.max(1, disk.toFile().getUsableSpace() - spareBytes);
    // The broker may have taken some meanwhile, and then this takes the rest and fails.
    shell(
        """
        complaint=$(fallocate -l %d "$disk/filler" 2>&1) || echo "$complaint" | grep 'No space left'
        """
            .formatted(bytes));
  }

  void free() {
    try {
      Files.delete(disk.resolve("filler"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Loses whatever a broker that has just been killed had not forced to disk. */
  void cutPower() {
    // A copy that equals its original afterward is of one moment, even if the kernel was writing.
    // Clients on shm keep the old file system through their mappings, as after a kill.
    shell(
        """
        until cp --sparse=always "$image" "$image.cut" && cmp -s "$image" "$image.cut"; do
          [ $((tries += 1)) -lt 50 ]
        done
        umount --lazy "$disk"
        mv "$image.cut" "$image"
        %s
        echo 'an earlier boot' >"$disk/data/boot-id"
        sync "$disk/data/boot-id"
        """
            .formatted(MOUNT));
  }

  @Override
  public void close() {
    shell("umount --lazy \"$disk\"");
  }

  private void shell(String script) {
    rig.program("bash", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + script)
        .environment("image", image.toString())
        .environment("disk", disk.toString())
        .run();
  }
}
