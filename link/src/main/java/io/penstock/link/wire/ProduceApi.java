package io.penstock.link.wire;

import io.penstock.protocol.record.RecordFault;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Produce v9, or v12 where the broker is to add partitions to a transaction. */
public final class ProduceApi {
  static final int KEY = 0;

  /** One batch, in the first {@code sizeBytes} of a buffer. */
  public record Batch(TopicPartition partition, ByteBuffer bytes, int sizeBytes) {}

  /** What became of a batch. A message that the broker left out is empty. */
  public record Result(
      short errorCode,
      long baseOffset,
      long appendTimeMs,
      String message,
      List<RecordFault> faults) {}

  private ProduceApi() {}

  /** Writes a request, which has at most one batch per partition, into {@code out}. */
  public static Call<Map<TopicPartition, Result>> call(
      WireWriter out,
      @Nullable String transactionalId,
      boolean addsPartitions,
      short acks,
      int timeoutMs,
      Collection<Batch> batches) {
    Map<String, List<Batch>> byTopic =
        batches.stream().collect(Collectors.groupingBy(batch -> batch.partition().topic()));
    out.string(transactionalId).int16(acks).int32(timeoutMs).count(byTopic.size());
    byTopic.forEach(
        (topic, ofTopic) -> {
          out.string(topic).count(ofTopic.size());
          for (Batch batch : ofTopic) {
            out.int32(batch.partition().partition()).bytes(batch.bytes(), batch.sizeBytes()).end();
          }
          out.end();
        });
    return new Call<>(KEY, addsPartitions ? 12 : 9, out.end().finish(), ProduceApi::readReply);
  }

  private static Map<TopicPartition, Result> readReply(WireReader in) {
    Map<TopicPartition, Result> results = new HashMap<>();
    in.forEach(
        () -> {
          String topic = in.string();
          in.forEach(() -> results.put(new TopicPartition(topic, in.int32()), readResult(in)));
          in.end();
        });
    return results;
  }

  static void skipResults(WireReader in) {
    in.forEach(
        () -> {
          in.string();
          in.forEach(
              () -> {
                in.int32();
                readResult(in);
              });
          in.end();
        });
  }

  private static Result readResult(WireReader in) {
    short errorCode = in.int16();
    long baseOffset = in.int64();
    long appendTimeMs = in.int64();
    in.int64(); // log start offset
    List<RecordFault> faults = new ArrayList<>();
    in.forEach(
        () -> {
          faults.add(new RecordFault(in.int32(), in.string()));
          in.end();
        });
    Result result = new Result(errorCode, baseOffset, appendTimeMs, in.string(), faults);
    in.end();
    return result;
  }
}
