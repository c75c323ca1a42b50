package io.penstock.storage.checkpoint;

import io.penstock.storage.disk.CheckedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a log knew at its recovery point, below which every record is on disk.
 *
 * <pre>
 * checked file, in the version of its producer states
 *   recovery point, start offset, high watermark, gaps-below offset, first serial: int64
 *   epoch history, cleaning history, producer states
 * </pre>
 *
 * @param firstSerial segments with a lower serial date from before the log was reset
 */
public record Checkpoint(
    long recoveryPoint,
    long startOffset,
    long highWatermark,
    long gapsBelowOffset,
    long firstSerial,
    EpochHistory epochs,
    CleaningHistory cleanings,
    ProducerStates producers) {
  public static final String FILE = "checkpoint";

  /** An empty file that says that offsets may skip after the recovery point too. */
  public static final String GAPS_FILE = "gaps";

  public static Checkpoint emptyAt(long offset, long firstSerial) {
    return new Checkpoint(
        offset,
        offset,
        offset,
        0,
        firstSerial,
        new EpochHistory(),
        CleaningHistory.NONE,
        new ProducerStates());
  }

  /** Returns null if the file is missing or damaged. */
  public static @Nullable Checkpoint read(Path folder) throws IOException {
    return CheckedFile.read(
        folder.resolve(FILE), ProducerStates.NEWEST_VERSION, Checkpoint::decode);
  }

  private static Checkpoint decode(ByteBuffer in) {
    var checkpoint =
        new Checkpoint(
            in.getLong(),
            in.getLong(),
            in.getLong(),
            in.getLong(),
            in.getLong(),
            EpochHistory.decode(in),
            CleaningHistory.decode(in),
            ProducerStates.decode(in));
    CheckedFile.require(checkpoint.startOffset >= 0 && checkpoint.firstSerial >= 0);
    return checkpoint;
  }

  public ByteBuffer encode() {
    ByteBuffer out =
        CheckedFile.allocate(
            producers.version(),
            5 * Long.BYTES
                + epochs.encodedBytes()
                + cleanings.encodedBytes()
                + producers.encodedBytes());
    out.putLong(recoveryPoint)
        .putLong(startOffset)
        .putLong(highWatermark)
        .putLong(gapsBelowOffset)
        .putLong(firstSerial);
    epochs.encode(out);
    cleanings.encode(out);
    producers.encode(out);
    return out;
  }
}
