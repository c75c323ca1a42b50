package io.penstock.broker.onesided;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.network.ErrorCounts;
import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.partition.Pipeline;
import io.penstock.broker.partition.ScriptedMetadata;
import io.penstock.broker.partition.TransactionEnder.Successor;
import io.penstock.protocol.Words;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Compression;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.MirrorSource;
import io.penstock.storage.folder.DataFolder;
import io.penstock.stress.FuzzTarget;
import io.penstock.stress.Inputs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;

/**
 * A stream of frames, through a real ring into a real log. The broker must answer every batch in
 * order, or hang up with a reason. It may never meet a failure that it did not expect.
 */
final class RingFuzz implements FuzzTarget {
  /** So small that inputs wrap, and that batches are streamed. */
  private static final int CAPACITY_BYTES = 2048;

  private final MetadataService metadata;
  private final Partitions partitions;
  private final Uuid topicId;
  private final DataAgent agent;
  private final Ring.Home home;
  private final ByteBuffer memory = ByteBuffer.allocateDirect(RingLayout.DATA + CAPACITY_BYTES);

  RingFuzz() throws IOException {
    var script = new ScriptedMetadata();
    metadata = script.service();
    var folder = DataFolder.open(Files.createTempDirectory("ring"), 1);
    partitions = Partitions.start(Settings.of(Map.of()), folder, metadata, _ -> {});
    partitions.verifyTransactionsWith((_, _, _, _, _) -> CompletableFuture.completedFuture(null));
    partitions.endTransactionsWith(
        (_, id, epoch, _) -> CompletableFuture.completedFuture(new Successor(id, epoch)));
    script.raiseLevel();
    script.create(Map.of(), 1);
    topicId = ScriptedMetadata.TOPIC_ID;
    Partition partition = partitions.get(topicId, 0);
    await().until(() -> partition.status().serving());
    agent = partition.agent();
    home =
        new Ring.Home(
            agent, 1, ByteBuffer.allocateDirect(CAPACITY_BYTES), new BatchBuffers(1 << 24));
  }

  @Override
  public List<byte[]> seeds() {
    var frame = new Frame();
    frame.setPartition(topicId, 0, 0);
    frame.setIdPart(1, 0, 2);
    byte[] firstPart = Inputs.join(Inputs.bytes(frame.bytes()), new byte[] {'i'});
    frame.setIdPart(1, 1, 2);
    byte[] id = Inputs.join(firstPart, Inputs.bytes(frame.bytes()), new byte[] {'d'});
    frame.setEnd(8, (short) 0, true);
    byte[] end = Inputs.bytes(frame.bytes());
    frame.setProgress(2, 1, 0);
    byte[] plain = framed(Inputs.batch(Compression.NONE, 2, -1, -1));
    return List.of(
        Inputs.join(plain, Inputs.bytes(frame.bytes()), plain),
        Inputs.join(framed(Inputs.batch(Compression.LZ4, 3, 7, 0)), plain),
        Inputs.join(plain, framed(Inputs.batch(Compression.NONE, 70, -1, -1))),
        Inputs.join(
            id, framed(Inputs.transactional(Inputs.batch(Compression.NONE, 1, 8, 0))), end));
  }

  private byte[] framed(ByteBuffer batch) {
    var frame = new Frame();
    frame.setPartition(topicId, 0, 0);
    frame.setBatch(batch.limit(), (short) -1, true);
    return Inputs.join(Inputs.bytes(frame.bytes()), Inputs.bytes(batch));
  }

  @Override
  public boolean accepts(byte[] input) {
    ByteBuffer stream = ByteBuffer.wrap(input);
    List<Integer> stops = new ArrayList<>();
    int questions = repair(stream, stops);
    memory.put(0, new byte[RingLayout.DATA]);
    var peer = new FuzzedPeer();
    var feedback = new RingFeedback(memory, MirrorSource.SHARED, new ErrorCounts());
    var pipeline = new Pipeline(peer.connection, metadata, partitions, (_, _, _, _) -> true);
    var ring =
        new Ring(
            home, peer.connection, pipeline, FuzzedPeer.UNLIMITED, memory, feedback, _ -> peer);
    onAgent(() -> stops.forEach(stop -> publish(ring, peer, stream, stop)));
    var ack = new Ack();
    for (int number = 0; number < questions; number++) {
      while (peer.complaint == null
          && !ack.readFrom(memory, RingLayout.ackPosition(number), number)) {
        LockSupport.parkNanos(20_000); // An answer that never comes is a time-out for Jazzer.
      }
      assertThat(ack.errorCode()).isNotEqualTo(Errors.UNKNOWN_SERVER_ERROR.code());
    }
    onAgent(ring::close);
    if (peer.complaint != null) {
      assertThat(peer.complaint).startsWith("its ring holds ");
    }
    return peer.complaint == null;
  }

  /**
   * Repairs every checksum, notes where a writer would publish, and returns how many answers are
   * due. It stops at as many as may be in flight, since a later one takes an earlier one's place.
   */
  private static int repair(ByteBuffer stream, List<Integer> stops) {
    var frame = new Frame();
    int questions = 0;
    for (int at = 0;
        stream.limit() - at >= Frame.HEADER_BYTES && questions < RingLayout.MAX_IN_FLIGHT; ) {
      Words.put(stream, at, Inputs.mix(Words.SEED, stream, at + 8, at + Frame.HEADER_BYTES));
      frame.bytes().put(0, stream, at, Frame.HEADER_BYTES);
      int payload = at + Frame.HEADER_BYTES;
      int length = Math.clamp(frame.payloadBytes(), 0, stream.limit() - payload);
      if (frame.isBatch()) {
        Inputs.repairBatch(stream, payload, length);
      }
      questions += (frame.isBatch() || frame.isEnd()) && length == frame.payloadBytes() ? 1 : 0;
      for (int end = payload + length; at < end; ) {
        at = Math.min(end, at + CAPACITY_BYTES);
        stops.add(at);
      }
    }
    return questions;
  }

  private void publish(Ring ring, FuzzedPeer peer, ByteBuffer stream, int stop) {
    for (int at = (int) peer.publishedBytes; at < stop; at++) {
      memory.put(RingLayout.DATA + at % CAPACITY_BYTES, stream.get(at));
    }
    peer.publishedBytes = stop;
    while (ring.doWork(agent.nowNs()) > 0) {}
  }

  private void onAgent(Runnable task) {
    CompletableFuture.runAsync(task, agent).join();
  }

  /** The codecs' buffers, and a checkpoint of the log now and then. */
  @Override
  public long allowedBytes(byte[] input) {
    return Batch.MAX_DECOMPRESSED_BYTES;
  }
}
