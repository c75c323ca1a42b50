package io.penstock.broker.raft;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Disk space kept for the next start, which must write its vote and its registration. Without it, a
 * broker could not come back on a full disk to serve reads and delete what fills it.
 */
record SpaceReserve(Path dir) {
  private static final Logger LOG = LoggerFactory.getLogger(SpaceReserve.class);
  private static final int BYTES = 2 << 20;
  private static final int CHUNK_BYTES = 64 << 10;

  void release() throws IOException {
    Files.deleteIfExists(file());
  }

  /** Takes the space back, or as much of it as there is, before producers can. */
  void take() {
    // Random, since a file system may store zeros in no space at all.
    byte[] chunk = new byte[CHUNK_BYTES];
    try (FileChannel channel =
        FileChannel.open(file(), StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
      while (channel.size() < BYTES) {
        ThreadLocalRandom.current().nextBytes(chunk);
        channel.write(ByteBuffer.wrap(chunk));
      }
    } catch (IOException e) {
      LOG.warn("Could not set aside all the space for the next start: {}", e.getMessage());
    }
  }

  private Path file() {
    return dir.resolve("reserve");
  }
}
