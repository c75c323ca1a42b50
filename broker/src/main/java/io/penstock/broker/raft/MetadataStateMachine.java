package io.penstock.broker.raft;

import static java.util.Objects.requireNonNull;

import io.penstock.broker.metadata.ClusterImage;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.server.storage.RaftStorageDirectory;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.statemachine.impl.SingleFileSnapshotInfo;
import org.apache.ratis.util.LifeCycle;
import org.apache.ratis.util.MD5FileUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the Raft log to the image, and snapshots it. */
final class MetadataStateMachine extends BaseStateMachine {
  private static final Logger LOGGER = LoggerFactory.getLogger(MetadataStateMachine.class);

  private final SimpleStateMachineStorage storage = new SimpleStateMachineStorage();
  private final Images images;
  private final RatisNode.Events events;
  private volatile @Nullable RaftStorageDirectory folders;
  private ClusterImage image = ClusterImage.EMPTY;
  private boolean broken;

  MetadataStateMachine(Images images, RatisNode.Events events) {
    this.images = images;
    this.events = events;
  }

  @Override
  public synchronized void initialize(
      RaftServer server, RaftGroupId groupId, RaftStorage raftStorage) throws IOException {
    super.initialize(server, groupId, raftStorage);
    storage.init(raftStorage);
    folders = raftStorage.getStorageDir();
    getLifeCycle().startAndTransition(this::loadSnapshot, IOException.class);
  }

  /**
   * Ratis has received a snapshot, and is about to put it in place of the older ones and of the
   * log. It never forces that file, so a power cut would leave an empty one and nothing else.
   */
  @Override
  public synchronized void pause() {
    try (Stream<Path> received = Files.walk(folders().getTmpDir().toPath())) {
      for (Path path : received.toList()) {
        MetadataFile.force(path);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e); // The leader sends it again.
    }
    if (getLifeCycle().compareAndTransition(LifeCycle.State.RUNNING, LifeCycle.State.PAUSING)) {
      getLifeCycle().transition(LifeCycle.State.PAUSED);
    }
  }

  @Override
  public synchronized void reinitialize() throws IOException {
    MetadataFile.force(folders().getRoot().toPath());
    getLifeCycle().startAndTransition(this::loadSnapshot, IOException.class);
  }

  @Override
  public StateMachineStorage getStateMachineStorage() {
    return storage;
  }

  /** Replies with an empty message, or with why the entry was passed over. */
  @Override
  public synchronized CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
    LogEntryProto entry = transaction.getLogEntry();
    Message reply = Message.EMPTY;
    if (broken) {
      return CompletableFuture.completedFuture(Message.valueOf("An earlier entry was unreadable"));
    }
    try {
      List<Change> changes =
          MetadataFormats.LOG_ENTRY.decode(
              entry.getStateMachineLogEntry().getLogData().toByteArray());
      image = Change.apply(image, changes);
      images.offer(image, changes);
    } catch (IllegalStateException stale) {
      // Every replica has the same image here, so every replica passes over the same entries.
      LOGGER.warn("Passing over metadata entry {}: {}", entry.getIndex(), stale.getMessage());
      reply = Message.valueOf(stale.toString());
    } catch (IllegalArgumentException unreadable) {
      // Others may be able to read it. Going on, or snapshotting past it, would part from them.
      broken = true;
      events.onFatal(
          new KafkaException(
              "Can't read metadata entry " + entry.getIndex() + ": " + unreadable.getMessage(),
              unreadable));
      reply = Message.valueOf(unreadable.toString());
    }
    updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
    return CompletableFuture.completedFuture(reply);
  }

  @Override
  public synchronized long takeSnapshot() throws IOException {
    TermIndex applied = getLastAppliedTermIndex();
    if (broken || applied == null || applied.getIndex() < 0) {
      return -1;
    }
    File file = storage.getSnapshotFile(applied.getTerm(), applied.getIndex());
    MetadataFile.write(file.toPath(), MetadataFormats.SNAPSHOT, image);
    FileInfo info = new FileInfo(file.toPath(), MD5FileUtil.computeAndSaveMd5ForFile(file));
    // Ratis would prefer an older snapshot that has its digest, though the log is purged.
    MetadataFile.force(folders().getStateMachineDir().toPath());
    storage.updateLatestSnapshot(new SingleFileSnapshotInfo(info, applied));
    return applied.getIndex();
  }

  @Override
  public void notifyLeaderChanged(RaftGroupMemberId member, RaftPeerId leader) {
    if (leader != null) {
      forceRenames();
      events.onLeader(Voter.idOf(leader));
    }
  }

  @Override
  public void notifyConfigurationChanged(long term, long index, RaftConfigurationProto voters) {
    forceRenames();
  }

  @Override
  public void notifyLeaderReady() {
    events.onLeader(Voter.idOf(getId()));
  }

  /**
   * Ratis stores the term and the voters by renames that it does not force. A voter that took
   * entries in a term and then forgot it would let a former leader overwrite them.
   */
  private void forceRenames() {
    try {
      MetadataFile.force(folders().getCurrentDir().toPath());
    } catch (IOException e) {
      LOGGER.warn("The Raft term and voters may not outlast a power cut: {}", e.toString());
    }
  }

  private RaftStorageDirectory folders() {
    return requireNonNull(folders);
  }

  private void loadSnapshot() throws IOException {
    SingleFileSnapshotInfo snapshot = storage.loadLatestSnapshot();
    if (snapshot != null) {
      image = MetadataFile.read(snapshot.getFile().getPath(), MetadataFormats.SNAPSHOT);
      setLastAppliedTermIndex(snapshot.getTermIndex());
      images.offer(image, List.of());
    }
  }
}
