package io.penstock.storage.log;

import io.penstock.storage.LogConfig;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.recovery.LogReplay;
import io.penstock.storage.recovery.LogSurvey;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentFile;
import io.penstock.storage.segment.SegmentName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens a log: acts on a survey of its folder, then replays what follows the recovery point. */
public final class LogRecovery {
  private static final Logger LOG = LoggerFactory.getLogger(LogRecovery.class);
  private static final Pattern DERIVED_FILE =
      Pattern.compile("\\d{20}-\\d+\\.(index|producers)|.*\\.tmp");

  private LogRecovery() {}

  public static SegmentedLog open(
      Path folder, Disk disk, LogConfig config, boolean machineRestarted, boolean discardDamage) {
    try {
      Files.createDirectories(folder);
      // Damage may lie where an index file vouches for the records, so a repair reads them all.
      LogSurvey survey = new LogSurvey(folder, disk, discardDamage ? (_, _, _) -> {} : null);
      survey.run(machineRestarted);
      LogDamagedException damage = survey.damage;
      if (damage != null) {
        if (!discardDamage) {
          throw damage;
        }
        LOG.warn("Discarding all from offset {} on: {}", damage.offset(), damage.getMessage());
      }
      removeLeftovers(folder, disk, survey);
      LogState state = restore(folder, disk, config, survey);
      try {
        SegmentedLog log = new SegmentedLog(state);
        if (damage != null) {
          log.checkpoint();
        }
        return log;
      } catch (RuntimeException e) {
        state.segments.forEach(Segment::close);
        throw e;
      }
    } catch (IOException e) {
      throw new KafkaStorageException("Cannot open the log in " + folder + ": " + e, e);
    }
  }

  private static void removeLeftovers(Path folder, Disk disk, LogSurvey survey) throws IOException {
    for (SegmentName name : survey.leftovers.reversed()) {
      LOG.warn(
          "Deleting {}, which was replaced or lies beyond the log's last good batch", name.log());
      SegmentFile.delete(disk, name.log());
    }
    Set<Path> current = new HashSet<>();
    for (LogSurvey.Found found : survey.segments) {
      current.add(found.name().producers());
      if (found.savedPosition() >= 0) {
        current.add(found.name().index());
      }
    }
    for (Path path : Disk.list(folder)) {
      if (DERIVED_FILE.matcher(String.valueOf(path.getFileName())).matches()
          && !current.contains(path)) {
        Files.delete(path);
      }
    }
    if (!survey.leftovers.isEmpty()) {
      Disk.forceFolder(folder);
    }
  }

  private static LogState restore(Path folder, Disk disk, LogConfig config, LogSurvey survey)
      throws IOException {
    Checkpoint checkpoint = survey.checkpoint;
    List<Segment> segments = new ArrayList<>();
    for (LogSurvey.Found found : survey.segments) {
      segments.add(reopen(disk, found, config));
    }
    long nextSerial = survey.nextSerial;
    if (segments.isEmpty()) {
      segments.add(
          Segment.create(
              disk,
              new SegmentName(folder, checkpoint.startOffset(), nextSerial++),
              config.segmentBytes()));
    }
    segments.subList(0, segments.size() - 1).forEach(Segment::seal);
    LogState state = new LogState(folder, disk, config, segments, checkpoint, nextSerial);
    state.gapsBelowOffset = survey.gapsBelowOffset;
    if (state.endOffset < checkpoint.recoveryPoint()) {
      state.epochs.removeFrom(state.endOffset);
      state.producers = LogReplay.producersAt(segments, state.endOffset, state.gapsBelowOffset);
    } else {
      LogReplay.replay(
          segments, checkpoint.recoveryPoint(), state.endOffset, state.producers, state.epochs);
    }
    state.epochs.removeBelow(state.startOffset);
    state.folderChanged = true;
    state.changed =
        state.endOffset != checkpoint.recoveryPoint()
            || segments.stream().anyMatch(segment -> segment.unsavedIndex() != null);
    return state;
  }

  private static Segment reopen(Disk disk, LogSurvey.Found found, LogConfig config)
      throws IOException {
    SegmentFile file = new SegmentFile(disk, found.name().log());
    int endPosition = found.index().endPosition();
    int capacityBytes = found.capacityBytes();
    if (found.hasResidue()) {
      LOG.warn(
          "Cutting the torn tail of {} at offset {} (byte {})",
          file.path(),
          found.index().nextOffset(),
          endPosition);
      file.zero(endPosition, capacityBytes);
      file.force();
      file.close();
    }
    if (capacityBytes - endPosition < Segment.TRAILER_BYTES) {
      // A crash came before the file's size was durable.
      capacityBytes = Segment.capacityFor(Math.max(endPosition, config.segmentBytes()));
      file.growTo(capacityBytes);
    }
    return new Segment(found.name(), file, capacityBytes, found.index(), found.savedPosition());
  }
}
