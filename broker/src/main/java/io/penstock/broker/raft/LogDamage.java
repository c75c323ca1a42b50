package io.penstock.broker.raft;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys.Log.CorruptionPolicy;
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;
import org.apache.ratis.util.SizeInBytes;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Explains why a Raft log won't open. Ratis's own errors often name no file, and never a cure. */
final class LogDamage {
  private static final Logger LOG = LoggerFactory.getLogger(LogDamage.class);

  record Tear(Path file, int position) {}

  private LogDamage() {}

  /** What to do about any file of the metadata that is lost or damaged. */
  static final String WAY_OUT =
      "if most of the other voters are running, delete this broker's metadata folder and it will"
          + " copy theirs; otherwise restore that folder from a copy";

  /**
   * Reads every segment in a log's folder, before Ratis does: it keeps its lock after a failure. A
   * torn last entry is cut off.
   */
  static void check(Path folder) throws IOException {
    Tear tear = read(folder, _ -> {});
    if (tear != null) {
      LOG.warn("Cutting {} at byte {}, where a write was cut short", tear.file(), tear.position());
      try (FileChannel segment = FileChannel.open(tear.file(), StandardOpenOption.WRITE)) {
        segment.truncate(tear.position()).force(true);
      }
    }
  }

  /** Passes on each entry in order, up to a torn one. Changes no file. */
  static @Nullable Tear read(Path folder, Consumer<LogEntryProto> entries) throws IOException {
    for (LogSegmentPath segment : segments(folder)) {
      try {
        LogSegment.readSegmentFile(
            segment.getPath().toFile(),
            segment.getStartEnd(),
            SizeInBytes.valueOf(RatisProperties.MAX_ENTRY_BYTES),
            CorruptionPolicy.EXCEPTION,
            null,
            entries);
      } catch (FileSystemException notDamage) {
        throw explain(folder, notDamage);
      } catch (IOException | IllegalStateException e) {
        Path file = segment.getPath();
        if (e instanceof IOException && file.toFile().getName().startsWith("log_inprogress_")) {
          OptionalInt torn = TornEntry.in(file);
          if (torn.isPresent()) {
            return new Tear(file, torn.getAsInt());
          }
        }
        throw new IOException(
            ("The Raft log %s is damaged (%s); %s. With no copy, move this file and every later"
                    + " log_ file elsewhere: changes to the metadata since its last snapshot may"
                    + " then be lost, but no partition is deleted")
                .formatted(file, e.getMessage(), WAY_OUT),
            e);
      }
    }
    return null;
  }

  /** Any other failure to open the log in a folder. */
  static IOException explain(Path folder, Exception failure) {
    Throwable cause = failure;
    while (cause.getCause() != null) {
      cause = cause.getCause();
    }
    String reason = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    return new IOException(
        reason.contains(WAY_OUT)
            ? reason
            : "Can't open the Raft log in %s (%s). Should a file there be damaged or missing: %s"
                .formatted(folder, reason, WAY_OUT),
        failure);
  }

  private static List<LogSegmentPath> segments(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .map(LogSegmentPath::matchLogSegment)
          .filter(Objects::nonNull)
          .sorted(Comparator.comparing(LogSegmentPath::getStartEnd))
          .toList();
    }
  }
}
