package io.penstock.storage.disk;

import io.penstock.storage.DataFolderException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.function.Function;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A small file that is replaced atomically, and whose damage is noticed.
 *
 * <pre>
 * 0  CRC-32C  uint32  of all that follows
 * 4  version  int32
 * 8  body
 * </pre>
 */
public final class CheckedFile {
  public static final String TEMPORARY = ".tmp";
  private static final int HEADER_BYTES = 8;

  private static final class ImpossibleException extends RuntimeException {}

  private CheckedFile() {}

  public static ByteBuffer allocate(int version, int bodyBytes) {
    return ByteBuffer.allocate(HEADER_BYTES + bodyBytes).putInt(0).putInt(version);
  }

  /** Writes a buffer from {@link #allocate}. If durable, the caller then forces the folder. */
  public static void write(Path path, ByteBuffer contents, boolean durable) throws IOException {
    byte[] bytes = new byte[contents.capacity()];
    contents.get(0, bytes);
    ByteBuffer.wrap(bytes).putInt(crc(bytes));
    replace(path, bytes, durable);
  }

  public static void replace(Path path, byte[] contents, boolean durable) throws IOException {
    Path temporary = path.resolveSibling(path.getFileName() + TEMPORARY);
    // Unlike a channel, this is not closed by an interrupt.
    try (RandomAccessFile file = new RandomAccessFile(temporary.toFile(), "rw")) {
      file.setLength(0);
      file.write(contents);
      if (durable) {
        file.getFD().sync();
      }
    }
    Files.move(temporary, path, StandardCopyOption.ATOMIC_MOVE);
  }

  /**
   * Decodes the body, or returns null if the file is missing or damaged. A body that ends too soon
   * for the decoder, or fails its {@link #require}, is damaged whatever its CRC says.
   */
  public static <T> @Nullable T read(Path path, int newestVersion, Function<ByteBuffer, T> decoder)
      throws IOException {
    if (!Files.exists(path)) {
      return null;
    }
    ByteBuffer contents = ByteBuffer.wrap(Files.readAllBytes(path));
    if (contents.limit() < HEADER_BYTES || contents.getInt() != crc(contents.array())) {
      return null;
    }
    int found = contents.getInt();
    if (found < 1 || found > newestVersion) {
      throw new DataFolderException(
          path + " has version " + found + ", which needs a newer Penstock");
    }
    try {
      return decoder.apply(contents);
    } catch (BufferUnderflowException | ImpossibleException _) {
      return null;
    }
  }

  /** For a decoder: states what holds of every file that was ever written. */
  public static void require(boolean holds) {
    if (!holds) {
      throw new ImpossibleException();
    }
  }

  /** The version of a body that {@link #read} is decoding. */
  public static int versionOf(ByteBuffer body) {
    return body.getInt(Integer.BYTES);
  }

  private static int crc(byte[] contents) {
    CRC32C crc = new CRC32C();
    crc.update(contents, Integer.BYTES, contents.length - Integer.BYTES);
    return (int) crc.getValue();
  }
}
