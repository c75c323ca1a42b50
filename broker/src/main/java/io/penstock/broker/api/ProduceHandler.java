package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Acks;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Pipeline;
import io.penstock.broker.partition.Produce;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Compression;
import io.penstock.protocol.record.RecordFault;
import io.penstock.protocol.record.RecordRules;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.InvalidRequiredAcksException;
import org.apache.kafka.common.errors.UnsupportedCompressionTypeException;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.BatchIndexAndErrorMessage;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.message.ProduceResponseData.TopicProduceResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.ApiError;

/**
 * Feeds batches to a connection's {@link Pipeline}, straight from the buffer that the socket
 * filled.
 */
final class ProduceHandler implements ApiHandler<ProduceRequestData> {
  private static final short FIRST_VERSION_WITH_STORAGE_ERROR = 4;
  private static final short FIRST_VERSION_WITH_ZSTD = 7;
  private static final short FIRST_VERSION_WITH_HINTS = 10;
  private static final short FIRST_VERSION_WITH_ABORTABLE = 11;
  private static final short FIRST_VERSION_THAT_ADDS = 12;
  private static final short FIRST_VERSION_WITH_IDS = 13;

  private final PartitionAccess access;
  private final Map<Long, Pipeline> pipelines = new ConcurrentHashMap<>();

  ProduceHandler(PartitionAccess access) {
    this.access = access;
  }

  @Override
  public CompletableFuture<ProduceResponseData> handle(Request<ProduceRequestData> request) {
    short acks = request.body().acks();
    if (acks < -1 || acks > 1) {
      throw new InvalidRequiredAcksException("acks must be 0, 1 or all");
    }
    var response = new ProduceResponseData();
    Pipeline pipeline = pipelineOf(request.connection());
    var listedFaults = new AtomicLong();
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (TopicProduceData topic : request.body().topicData()) {
      var results = new TopicProduceResponse().setName(topic.name()).setTopicId(topic.topicId());
      response.responses().add(results);
      for (PartitionProduceData data : topic.partitionData()) {
        var result = new PartitionProduceResponse().setIndex(data.index());
        results.partitionResponses().add(result);
        work.add(
            append(pipeline, request, topic, data)
                .handle(
                    (stored, failure) ->
                        failure == null
                            ? accept(stored, result)
                            : refuse(
                                request,
                                topic,
                                failure,
                                blame(failure, listedFaults, result),
                                response)));
      }
    }
    return Outcomes.after(work, response);
  }

  private Pipeline pipelineOf(Connection connection) {
    Pipeline pipeline = pipelines.get(connection.id());
    if (pipeline == null) {
      pipeline =
          new Pipeline(connection, access.metadata(), access.partitions(), access.authorizer());
      pipelines.put(connection.id(), pipeline);
      connection.onClose(() -> pipelines.remove(connection.id()));
    }
    return pipeline;
  }

  private static CompletableFuture<Produce> append(
      Pipeline pipeline,
      Request<ProduceRequestData> request,
      TopicProduceData topic,
      PartitionProduceData data) {
    try {
      Uuid id = topic.topicId();
      Partition partition =
          request.version() >= FIRST_VERSION_WITH_IDS
              ? pipeline.admit(
                  id.getMostSignificantBits(), id.getLeastSignificantBits(), data.index())
              : pipeline.admit(topic.name(), data.index());
      if (!(data.records() instanceof MemoryRecords records)) {
        throw new InvalidRecordException("A produce needs a record batch for each partition");
      }
      ByteBuffer batch = records.buffer();
      if (request.version() < FIRST_VERSION_WITH_ZSTD && compressionOf(batch) == Compression.ZSTD) {
        throw new UnsupportedCompressionTypeException("zstd needs Produce version 7 or later");
      }
      Acks acks = Acks.of(request.body().acks());
      var produce =
          new Produce.Awaited(batch, Partition.ANY_EPOCH, acks, request.body().timeoutMs());
      produce.setTransaction(
          request.body().transactionalId(), request.version() >= FIRST_VERSION_THAT_ADDS);
      pipeline.submit(partition, produce);
      return produce.answer();
    } catch (RuntimeException e) {
      // Throwing would free the request's buffer while earlier batches in it are being appended.
      return failedFuture(e);
    }
  }

  /** The codec of a batch that has not been validated. The partition refuses what is not one. */
  private static Compression compressionOf(ByteBuffer batch) {
    int position = batch.position();
    try {
      return batch.remaining() < Batch.HEADER_BYTES || Batch.magic(batch, position) != Batch.MAGIC
          ? Compression.NONE
          : Batch.compression(batch, position);
    } catch (CorruptRecordException e) {
      return Compression.NONE;
    }
  }

  private static PartitionProduceResponse accept(Produce stored, PartitionProduceResponse result) {
    return result
        .setBaseOffset(stored.baseOffset())
        .setLogAppendTimeMs(stored.appendTimeMs())
        .setLogStartOffset(stored.logStartOffset());
  }

  /** Names the records at fault, up to a limit for the whole reply, which is held in memory. */
  private static PartitionProduceResponse blame(
      Throwable failure, AtomicLong listedFaults, PartitionProduceResponse result) {
    if (Errors.maybeUnwrapException(failure).getCause() instanceof RecordRules.Breach breach
        && listedFaults.addAndGet(breach.faults().size()) <= RecordFault.MAX_LISTED) {
      for (RecordFault fault : breach.faults()) {
        result
            .recordErrors()
            .add(
                new BatchIndexAndErrorMessage()
                    .setBatchIndex(fault.index())
                    .setBatchIndexErrorMessage(fault.message()));
      }
    }
    return result;
  }

  private PartitionProduceResponse refuse(
      Request<ProduceRequestData> request,
      TopicProduceData topic,
      Throwable failure,
      PartitionProduceResponse result,
      ProduceResponseData response) {
    ApiError error = Outcomes.errorOf(failure);
    if (request.body().acks() == 0) {
      // The only way to make a producer that reads no replies refresh its metadata.
      request.connection().close("a Produce with acks=0 failed: " + error.messageWithFallback());
    }
    if (request.version() >= FIRST_VERSION_WITH_HINTS) {
      TopicInfo named = access.metadata().image().topic(topic.name());
      Uuid topicId = named == null ? topic.topicId() : named.id();
      access
          .hint(request.connection(), error.error(), topicId, result.index())
          .ifPresent(hint -> redirect(hint, result, response));
    }

    return result
        .setBaseOffset(-1)
        .setErrorCode(knownTo(request.version(), error.error()).code())
        .setErrorMessage(error.message());
  }

  private static Errors knownTo(short version, Errors error) {
    if (error == Errors.KAFKA_STORAGE_ERROR && version < FIRST_VERSION_WITH_STORAGE_ERROR) {
      return Errors.NOT_LEADER_OR_FOLLOWER;
    }
    return error == Errors.TRANSACTION_ABORTABLE && version < FIRST_VERSION_WITH_ABORTABLE
        ? Errors.INVALID_TXN_STATE
        : error;
  }

  private static void redirect(
      PartitionAccess.LeaderHint hint,
      PartitionProduceResponse result,
      ProduceResponseData response) {
    Node node = hint.node();
    result.currentLeader().setLeaderId(node.id()).setLeaderEpoch(hint.leaderEpoch());
    // A request's partitions fail on different threads.
    synchronized (response) {
      if (response.nodeEndpoints().find(node.id()) == null) {
        response
            .nodeEndpoints()
            .add(
                new ProduceResponseData.NodeEndpoint()
                    .setNodeId(node.id())
                    .setHost(node.host())
                    .setPort(node.port())
                    .setRack(node.rack()));
      }
    }
  }
}
