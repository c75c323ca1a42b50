package io.penstock.storage.recovery;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.Donor;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LogConfig;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.segment.Mark;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentDraft;
import io.penstock.storage.segment.SegmentFile;
import io.penstock.storage.segment.SegmentIndex;
import io.penstock.storage.segment.SegmentName;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The files of a log that is too damaged to open. They can be repaired, and their intact batches
 * can repair other replicas. Nothing else may change them meanwhile.
 */
public final class ClosedLog {
  private final Path folder;
  private final Disk disk;
  private final LogConfig config;
  private final Checkpoint checkpoint;
  private final IntactBatches.Expected expected;
  private final List<SegmentName> names;
  private final long nextSerial;

  public ClosedLog(Path folder, Disk disk, LogConfig config) {
    this.config = config;
    this.folder = folder;
    this.disk = disk;
    try {
      LogSurvey survey = new LogSurvey(folder, disk, null);
      names = survey.listSegments();
      nextSerial = survey.nextSerial;
      checkpoint = survey.checkpoint;
      expected =
          new IntactBatches.Expected(
              checkpoint.startOffset(),
              checkpoint.recoveryPoint(),
              survey.gapsAnywhere ? Long.MAX_VALUE : checkpoint.gapsBelowOffset(),
              checkpoint.epochs());
    } catch (IOException e) {
      throw Disk.unreadable(folder, e);
    }
  }

  /** Intact batches from an offset on, committed or not, for another's repair. */
  public Excerpt excerpt(long offset) {
    SegmentName name = holderOf(offset);
    if (name == null) {
      return Excerpt.NONE;
    }
    SegmentFile file = new SegmentFile(disk, name.log());
    try {
      SegmentIndex index = SegmentIndex.read(name.index());
      Mark floor = index == null ? Mark.START : index.floorByOffset(offset);
      return new Excerpt(-1, -1, batchesOf(name, file, floor).excerpt(offset));
    } catch (IOException e) {
      throw Disk.unreadable(name.log(), e);
    } finally {
      file.close();
    }
  }

  /**
   * Replaces the segment that is damaged or missing, and says whether the donors had what that
   * takes. Opening the log then shows whether more is damaged.
   */
  public boolean repair(LogDamagedException damage, List<Donor> donors, long nowMs) {
    long offset = damage.offset();
    SegmentName holder = holderOf(offset);
    SegmentName damaged = holder == null || endsAt(holder, damage) ? null : holder;
    SegmentName following =
        names.stream().filter(name -> name.baseOffset() > offset).findFirst().orElse(null);
    long endOffset = following == null ? checkpoint.recoveryPoint() : following.baseOffset();
    long expiredOffset = checkpoint.cleanings().offsetPassedBy(nowMs - config.deleteRetentionMs());
    var name = new SegmentName(folder, damaged == null ? offset : damaged.baseOffset(), nextSerial);
    try (SegmentDraft draft = new SegmentDraft(disk, name)) {
      Splice splice = new Splice(draft, expected, donors, config, expiredOffset);
      if (damaged != null && !copy(damaged, splice, nowMs)) {
        return false;
      }
      // If an intact batch followed the damage, what else is missing can wait for the next round.
      if (draft.nextOffset() <= offset
          && (endOffset <= offset
              || !splice.finish(endOffset, firstEpochOf(following), Segment.MAX_BYTES, nowMs))) {
        return false;
      }
      if (splice.madeGaps()) {
        Files.write(folder.resolve(Checkpoint.GAPS_FILE), new byte[0]);
      }
      draft.finish(0);
      draft.commit().close();
      Disk.forceFolder(folder);
      if (damaged != null) {
        SegmentFile.delete(disk, damaged.log());
      }
      return true;
    } catch (IOException e) {
      throw new WriteRefusedException(folder, e);
    }
  }

  /**
   * Whether cutting this log at an offset loses nothing: the leader has the rest intact, and on
   * this log's course for as far as that was committed. It reads all of that from the leader.
   */
  public boolean isCoveredFrom(long offset, Donor leader) {
    if (!hasAllFrom(offset, leader)) {
      return false;
    }
    try {
      // The cut falls at the first damage, which recovery need not have come across.
      LogSurvey survey = new LogSurvey(folder, disk, (_, _, _) -> {});
      survey.run(false);
      LogDamagedException first = survey.damage;
      return first == null || first.offset() >= offset || hasAllFrom(first.offset(), leader);
    } catch (IOException e) {
      throw Disk.unreadable(folder, e);
    }
  }

  private boolean hasAllFrom(long offset, Donor leader) {
    CRC32C crc = new CRC32C();
    Excerpt first = leader.read(offset);
    long reached = Math.max(offset, first.startOffset());
    while (reached < first.endOffset()) {
      ByteBuffer bytes = leader.read(reached).batches();
      long from = reached;
      for (int at = 0;
          Batch.isIntact(bytes, at, bytes.limit() - at, crc);
          at += Batch.sizeBytes(bytes, at)) {
        reached = Batch.nextOffset(bytes, at);
        int epoch = expected.epochBefore(reached);
        if (reached <= checkpoint.highWatermark()
            && epoch != Batch.NO_LEADER_EPOCH
            && epoch != Batch.leaderEpoch(bytes, at)) {
          return false;
        }
      }
      if (reached <= from) {
        return false;
      }
    }
    return first.endOffset() >= checkpoint.highWatermark();
  }

  private @Nullable SegmentName holderOf(long offset) {
    return names.stream()
        .filter(name -> name.baseOffset() <= offset)
        .max(
            Comparator.comparingLong(SegmentName::baseOffset)
                .thenComparingLong(SegmentName::serial))
        .orElse(null);
  }

  /** Whether the segment is whole as far as it goes, so that the rest can have its own file. */
  private boolean endsAt(SegmentName name, LogDamagedException damage) {
    SegmentFile file = new SegmentFile(disk, name.log());
    try {
      Mark end = new Mark(damage.offset(), damage.position());
      return damage.offset() > name.baseOffset()
          && TailSearch.search(file, end, capacityOf(name)) == TailSearch.Finding.ZEROS;
    } catch (IOException e) {
      throw Disk.unreadable(name.log(), e);
    } finally {
      file.close();
    }
  }

  private static int capacityOf(SegmentName name) throws IOException {
    return (int) Math.min(Files.size(name.log()), Segment.capacityFor(Segment.MAX_BYTES));
  }

  private boolean copy(SegmentName name, Splice splice, long nowMs) throws IOException {
    SegmentFile file = new SegmentFile(disk, name.log());
    try {
      return splice.copy(batchesOf(name, file, Mark.START), nowMs, nowMs);
    } finally {
      file.close();
    }
  }

  private int firstEpochOf(@Nullable SegmentName name) throws IOException {
    if (name == null) {
      return Batch.NO_LEADER_EPOCH;
    }
    SegmentFile file = new SegmentFile(disk, name.log());
    try {
      IntactBatches batches = batchesOf(name, file, Mark.START);
      return batches.next() ? batches.current().leaderEpoch() : Batch.NO_LEADER_EPOCH;
    } finally {
      file.close();
    }
  }

  private IntactBatches batchesOf(SegmentName name, SegmentFile file, Mark from)
      throws IOException {
    return new IntactBatches(
        file,
        from.position() > 0 ? from : new Mark(name.baseOffset(), 0),
        LogSurvey.limitOffset(name, names),
        capacityOf(name),
        expected);
  }
}
