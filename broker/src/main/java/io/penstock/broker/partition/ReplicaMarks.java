package io.penstock.broker.partition;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An empty file, {@code replicas/TOPIC_ID.PARTITION}, for each partition whose folder this broker
 * has made. It tells a folder that was lost from one that a crash kept from being made. Any thread
 * that may wait for the disk can use it.
 */
final class ReplicaMarks {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicaMarks.class);

  private final Path dataFolder;
  private final Path folder;
  private final Set<Path> saved = new HashSet<>();
  private final Set<Path> unsaved = new HashSet<>();
  private boolean warned;

  ReplicaMarks(Path dataFolder) {
    this.dataFolder = dataFolder;
    folder = dataFolder.resolve("replicas");
  }

  /** Reads the marks of these replicas, and deletes any other. */
  synchronized void load(List<ReplicaKey> assigned) {
    if (!Files.exists(folder)) {
      return;
    }
    Set<Path> wanted = Set.copyOf(assigned.stream().map(this::fileOf).toList());
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        if (wanted.contains(file)) {
          saved.add(file);
        } else {
          delete(file);
        }
      }
    } catch (IOException e) {
      throw new KafkaStorageException("Cannot read " + folder + ": " + e, e);
    }
  }

  synchronized boolean contains(ReplicaKey key) {
    return saved.contains(fileOf(key));
  }

  /** Notes that the replica's folder exists, for the next {@link #save}. */
  synchronized void add(ReplicaKey key) {
    if (!contains(key)) {
      unsaved.add(fileOf(key));
    }
  }

  synchronized void remove(ReplicaKey key) {
    Path file = fileOf(key);
    unsaved.remove(file);
    if (saved.remove(file)) {
      delete(file);
    }
  }

  /** Does not fail, because a broker must be able to start on a full disk. */
  synchronized void save() {
    if (unsaved.isEmpty()) {
      return;
    }
    try (FileChannel parent = FileChannel.open(dataFolder)) {
      // A power cut must not leave a mark without its partition's folder.
      parent.force(true);
      Files.createDirectories(folder);
      for (Path file : List.copyOf(unsaved)) {
        Files.write(file, new byte[0]);
        unsaved.remove(file);
        saved.add(file);
      }
      warned = false;
    } catch (IOException e) {
      if (!warned) {
        warned = true;
        LOG.warn("Cannot write to {}; will try again: {}", folder, e.toString());
      }
    }
  }

  private static void delete(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      LOG.warn("{} stays until the next start: {}", file, e.toString());
    }
  }

  private Path fileOf(ReplicaKey key) {
    return folder.resolve(key.topicId() + "." + key.index());
  }
}
