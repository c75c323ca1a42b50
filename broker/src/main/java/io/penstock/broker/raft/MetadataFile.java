package io.penstock.broker.raft;

import static java.util.Objects.requireNonNull;

import io.penstock.protocol.codec.Codec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.zip.CRC32C;

/** A file that is replaced whole or not at all: its content, then the content's CRC-32C. */
final class MetadataFile {
  private MetadataFile() {}

  static <T> void write(Path file, Codec<T> codec, T value) throws IOException {
    byte[] content = codec.encode(value);
    // Ratis must not mistake a half-written snapshot for a real one, so the name shares no part.
    Path temporary = file.resolveSibling("pending.tmp");
    ByteBuffer bytes =
        ByteBuffer.allocate(content.length + Integer.BYTES)
            .put(content)
            .putInt(crc(content))
            .flip();
    try (FileChannel channel =
        FileChannel.open(
            temporary,
            StandardOpenOption.CREATE,
            StandardOpenOption.WRITE,
            StandardOpenOption.TRUNCATE_EXISTING)) {
      while (bytes.hasRemaining()) {
        channel.write(bytes);
      }
      channel.force(true);
    }
    Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
    force(requireNonNull(file.toAbsolutePath().getParent()));
  }

  /** Makes a file's content durable, or the names in a folder. */
  static void force(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }

  static <T> T read(Path file, Codec<T> codec) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    int length = bytes.length - Integer.BYTES;
    byte[] content = Arrays.copyOf(bytes, Math.max(length, 0));
    if (length < 0 || ByteBuffer.wrap(bytes).getInt(length) != crc(content)) {
      throw new IOException(file + " is damaged; " + LogDamage.WAY_OUT);
    }
    try {
      return codec.decode(content);
    } catch (IllegalArgumentException e) {
      throw new IOException(file + ": " + e.getMessage(), e);
    }
  }

  private static int crc(byte[] content) {
    CRC32C crc = new CRC32C();
    crc.update(content);
    return (int) crc.getValue();
  }
}
