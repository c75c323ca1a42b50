package io.penstock.link.wire;

import io.penstock.link.wire.SessionApis.ProducerId;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;

/**
 * The requests of a transactional producer at one epoch. Each may be repeated whole.
 *
 * @param epochEach whether it follows KIP-890, where each transaction has its own epoch and brokers
 *     add partitions to it unasked. The version of a request tells the broker which flow is meant.
 */
public record TransactionCalls(String transactionalId, ProducerId producer, boolean epochEach) {
  private static final int ADD_PARTITIONS_TO_TXN = 24;
  private static final int ADD_OFFSETS_TO_TXN = 25;
  private static final int END_TXN = 26;
  private static final int TXN_OFFSET_COMMIT = 28;
  private static final short GROUP_AUTHORIZATION_FAILED = 30;
  private static final short OPERATION_NOT_ATTEMPTED = 55;

  /** For a producer that has no id yet. */
  public TransactionCalls(String transactionalId) {
    this(transactionalId, new ProducerId(-1, (short) -1), false);
  }

  public TransactionCalls as(ProducerId next) {
    return new TransactionCalls(transactionalId, next, epochEach);
  }

  /** InitProducerId v4. It fences earlier producers, or moves this one to its next epoch. */
  public Call<ProducerId> init(int transactionTimeoutMs) {
    WireWriter out = new WireWriter().string(transactionalId).int32(transactionTimeoutMs);
    return new Call<>(
        SessionApis.INIT_PRODUCER_ID,
        4,
        identify(out).end().finish(),
        in -> {
          readOutcome(in);
          return new ProducerId(in.int64(), in.int16());
        });
  }

  /** AddPartitionsToTxn v3. Yields the partitions. */
  public Call<Collection<TopicPartition>> addPartitions(Collection<TopicPartition> partitions) {
    WireWriter out = identify(new WireWriter().string(transactionalId));
    GroupApis.writeTopics(out, partitions, partition -> out.int32(partition.partition()));
    return new Call<>(
        ADD_PARTITIONS_TO_TXN,
        3,
        out.end().finish(),
        in -> {
          check(readErrors(in));
          return partitions;
        });
  }

  /** AddOffsetsToTxn v3. Yields the group. */
  public Call<String> addOffsets(String group) {
    WireWriter out = identify(new WireWriter().string(transactionalId)).string(group);
    return new Call<>(
        ADD_OFFSETS_TO_TXN,
        3,
        out.end().finish(),
        in -> {
          in.int32(); // throttle time
          short error = in.int16();
          if (error == GROUP_AUTHORIZATION_FAILED) {
            throw GroupAuthorizationException.forGroupId(group);
          }
          check(error);
          return group;
        });
  }

  /** TxnOffsetCommit v5 or v3, for the group's coordinator. Yields the group. */
  public Call<String> commitOffsets(
      ConsumerGroupMetadata member, Map<TopicPartition, OffsetAndMetadata> offsets) {
    WireWriter out = identify(new WireWriter().string(transactionalId).string(member.groupId()));
    out.int32(member.generationId()).string(member.memberId());
    out.string(member.groupInstanceId().orElse(null));
    GroupApis.writeOffsets(out, offsets);
    return new Call<>(
        TXN_OFFSET_COMMIT,
        epochEach ? 5 : 3,
        out.end().finish(),
        in -> {
          Map<TopicPartition, Short> errors = readErrors(in);
          if (errors.containsValue(GROUP_AUTHORIZATION_FAILED)) {
            throw GroupAuthorizationException.forGroupId(member.groupId());
          }
          check(errors);
          return member.groupId();
        });
  }

  /** EndTxn v5 or v3. Yields who the producer is in its next transaction. */
  public Call<ProducerId> end(boolean commit) {
    WireWriter out = identify(new WireWriter().string(transactionalId)).bool(commit);
    return new Call<>(
        END_TXN,
        epochEach ? 5 : 3,
        out.end().finish(),
        in -> {
          readOutcome(in);
          ProducerId next = epochEach ? new ProducerId(in.int64(), in.int16()) : producer;
          return next.id() < 0 ? producer : next;
        });
  }

  /** The exception for a coordinator's error code. */
  public KafkaException refusal(short error) {
    return ErrorCodes.forTransaction(error, transactionalId);
  }

  private WireWriter identify(WireWriter out) {
    return out.int64(producer.id()).int16(producer.epoch());
  }

  private void readOutcome(WireReader in) {
    in.int32(); // throttle time
    check(in.int16());
  }

  private void check(short error) {
    if (error != ErrorCodes.NONE) {
      throw refusal(error);
    }
  }

  private static Map<TopicPartition, Short> readErrors(WireReader in) {
    Map<TopicPartition, Short> errors = new LinkedHashMap<>();
    GroupApis.readTopics(
        in,
        partition -> {
          short error = in.int16();
          if (error != ErrorCodes.NONE) {
            errors.put(partition, error);
          }
        });
    return errors;
  }

  /** Throws an error that would not pass in preference to one that may. */
  private static void check(Map<TopicPartition, Short> errors) {
    Set<String> forbidden = new HashSet<>();
    KafkaException worst = null;
    for (Map.Entry<TopicPartition, Short> error : errors.entrySet()) {
      short code = error.getValue();
      if (code == ErrorCodes.TOPIC_AUTHORIZATION_FAILED) {
        forbidden.add(error.getKey().topic());
      } else if (code != OPERATION_NOT_ATTEMPTED
          && (worst == null || worst instanceof RetriableException)) {
        worst = ErrorCodes.forPartition(code, error.getKey());
      }
    }
    if (!forbidden.isEmpty()) {
      throw new TopicAuthorizationException(forbidden);
    } else if (!errors.isEmpty()) {
      throw worst != null ? worst : new KafkaException("The coordinator refused " + errors);
    }
  }
}
