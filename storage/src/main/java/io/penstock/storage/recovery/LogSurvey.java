package io.penstock.storage.recovery;

import io.penstock.storage.BatchVisitor;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.segment.BatchReader;
import io.penstock.storage.segment.Mark;
import io.penstock.storage.segment.SegmentFile;
import io.penstock.storage.segment.SegmentIndex;
import io.penstock.storage.segment.SegmentName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a partition's folder, changing nothing, and finds where its good records end and why. */
public final class LogSurvey {
  private static final Logger LOG = LoggerFactory.getLogger(LogSurvey.class);

  /** A segment's good prefix, of which the index file covers {@code savedPosition} bytes. */
  public record Found(
      SegmentName name,
      int capacityBytes,
      SegmentIndex index,
      int savedPosition,
      boolean hasResidue) {}

  public final List<Found> segments = new ArrayList<>();
  public final Checkpoint checkpoint;
  final boolean gapsAnywhere;

  /** Segments that were superseded, or that lie beyond the good records. */
  public final List<SegmentName> leftovers = new ArrayList<>();

  public long nextSerial;
  public long gapsBelowOffset;

  /** Set if records are lost that cannot have been a write cut short. */
  public @Nullable LogDamagedException damage;

  private final boolean hasCheckpoint;
  private final Path folder;
  private final Disk disk;
  private final @Nullable BatchVisitor visitor;
  private final long nowMs = System.currentTimeMillis();

  /** With a visitor every batch is read; without, only those that no index file vouches for. */
  public LogSurvey(Path folder, Disk disk, @Nullable BatchVisitor visitor) throws IOException {
    this.folder = folder;
    this.disk = disk;
    this.visitor = visitor;
    Checkpoint saved = Checkpoint.read(folder);
    boolean lost = saved == null && Files.exists(folder.resolve(Checkpoint.FILE));
    if (lost) {
      LOG.warn("The checkpoint in {} is damaged: rebuilding it from the records", folder);
    }
    hasCheckpoint = saved != null;
    checkpoint = saved == null ? Checkpoint.emptyAt(0, 0) : saved;
    gapsAnywhere = lost || Files.exists(folder.resolve(Checkpoint.GAPS_FILE));
    gapsBelowOffset = checkpoint.gapsBelowOffset();
    nextSerial = checkpoint.firstSerial();
  }

  /** If the machine has restarted, unflushed pages may have reached the disk in any order. */
  public void run(boolean machineRestarted) throws IOException {
    List<SegmentName> names = listSegments();
    for (int i = 0; i < names.size(); ) {
      SegmentName name = names.get(i++);
      SegmentFile file = new SegmentFile(disk, name.log());
      try {
        Found found = scan(name, file, limitOffset(name, names));
        Mark end = new Mark(found.index().nextOffset(), found.index().endPosition());
        while (i < names.size() && supersedes(name, end.offset(), names.get(i))) {
          leftovers.add(names.get(i++));
        }
        boolean continues = i < names.size() && names.get(i).baseOffset() == end.offset();
        if (continues) {
          segments.add(found);
          continue;
        }
        TailSearch.Finding tail = TailSearch.search(file, end, found.capacityBytes());
        segments.add(
            new Found(
                name,
                found.capacityBytes(),
                found.index(),
                found.savedPosition(),
                tail != TailSearch.Finding.ZEROS));
        leftovers.addAll(names.subList(i, names.size()));
        judgeEnd(
            name,
            end,
            i < names.size() || tail == TailSearch.Finding.INTACT_BATCH,
            machineRestarted);
        return;
      } finally {
        file.close();
      }
    }
    if (checkpoint.recoveryPoint() > checkpoint.startOffset()) {
      damage =
          new LogDamagedException(
              folder, 0, checkpoint.startOffset(), "its segment files are missing");
    }
  }

  private void judgeEnd(
      SegmentName name, Mark end, boolean recordsFollow, boolean machineRestarted) {
    if (end.offset() < checkpoint.recoveryPoint()) {
      damage =
          new LogDamagedException(
              name.log(),
              end.position(),
              end.offset(),
              "records up to offset "
                  + checkpoint.recoveryPoint()
                  + " were on disk, but the next batch is unreadable or missing");
    } else if (recordsFollow && !machineRestarted) {
      damage =
          new LogDamagedException(
              name.log(),
              end.position(),
              end.offset(),
              "a batch is unreadable or missing, and later records follow it");
    }
  }

  List<SegmentName> listSegments() throws IOException {
    List<SegmentName> names = new ArrayList<>();
    for (Path path : Disk.list(folder)) {
      SegmentName.parse(folder, path)
          .ifPresent(
              name -> {
                nextSerial = Math.max(nextSerial, name.serial() + 1);
                (name.serial() < checkpoint.firstSerial() ? leftovers : names).add(name);
              });
    }
    names.sort(
        Comparator.comparingLong(SegmentName::baseOffset)
            .thenComparingLong(name -> -name.serial()));
    // Retention's deletions may have reached the disk in any order.
    while (names.size() > 1
        && names.get(1).baseOffset() <= checkpoint.startOffset()
        && names.get(1).serial() > names.getFirst().serial()) {
      leftovers.add(names.removeFirst());
    }
    return names;
  }

  /**
   * No other segment reaches into the last one, which compaction never merges. A batch that claims
   * to has a wrong base offset, and must not make its segment supersede the later ones.
   */
  static long limitOffset(SegmentName name, List<SegmentName> names) {
    long lastBaseOffset = names.getLast().baseOffset();
    return name.baseOffset() < lastBaseOffset ? lastBaseOffset : Long.MAX_VALUE;
  }

  private static boolean supersedes(SegmentName name, long nextOffset, SegmentName later) {
    return later.serial() < name.serial()
        && (later.baseOffset() == name.baseOffset() || later.baseOffset() < nextOffset);
  }

  private Found scan(SegmentName name, SegmentFile file, long limitOffset) throws IOException {
    int capacityBytes = (int) Math.min(Files.size(name.log()), Integer.MAX_VALUE);
    SegmentIndex saved = visitor == null ? SegmentIndex.read(name.index()) : null;
    if (saved != null
        && saved.endPosition() <= capacityBytes
        && saved.nextOffset() >= name.baseOffset()
        && saved.nextOffset() <= limitOffset) {
      int savedPosition = saved.endPosition();
      long savedOffset = saved.nextOffset();
      boolean writtenSince =
          Files.getLastModifiedTime(name.log()).compareTo(Files.getLastModifiedTime(name.index()))
              > 0;
      extend(saved, file, capacityBytes, limitOffset);
      // A file that changed, yet gained no batch, was changed by something else: read it all.
      if (!writtenSince || saved.endPosition() > savedPosition) {
        if ((gapsAnywhere || !hasCheckpoint) && savedOffset > checkpoint.recoveryPoint()) {
          // Neither this scan nor the checkpoint has seen the gaps that the index file may cover.
          gapsBelowOffset = Math.max(gapsBelowOffset, savedOffset);
        }
        return new Found(name, capacityBytes, saved, savedPosition, false);
      }
    }
    SegmentIndex index = new SegmentIndex(name.baseOffset());
    extend(index, file, capacityBytes, limitOffset);
    return new Found(name, capacityBytes, index, -1, false);
  }

  private void extend(SegmentIndex index, SegmentFile file, int capacityBytes, long limitOffset)
      throws IOException {
    // Not the present, or a follower that crashed could not tell how long it has been away.
    long appendMs = Math.min(nowMs, Files.getLastModifiedTime(file.path()).toMillis());
    BatchReader batches =
        new BatchReader(file, new Mark(index.nextOffset(), index.endPosition()), capacityBytes);
    while (batches.tryNext() && batches.nextOffset() <= limitOffset && batches.isIntact()) {
      if (batches.baseOffset() != batches.expectedOffset()
          && batches.baseOffset() > gapsBelowOffset) {
        if (!gapsAnywhere) {
          return;
        }
        gapsBelowOffset = batches.baseOffset();
      }
      index.add(batches.buffer(), batches.at(), appendMs);
      if (visitor != null) {
        visitor.visit(file.path(), batches.position(), batches.batch());
      }
    }
  }
}
