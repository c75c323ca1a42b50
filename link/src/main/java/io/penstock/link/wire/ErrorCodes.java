package io.penstock.link.wire;

import java.util.Set;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.BrokerNotAvailableException;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.ConcurrentTransactionsException;
import org.apache.kafka.common.errors.CoordinatorLoadInProgressException;
import org.apache.kafka.common.errors.CoordinatorNotAvailableException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.DuplicateSequenceException;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.FencedMemberEpochException;
import org.apache.kafka.common.errors.FencedStateEpochException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupMaxSizeReachedException;
import org.apache.kafka.common.errors.IllegalGenerationException;
import org.apache.kafka.common.errors.IllegalSaslStateException;
import org.apache.kafka.common.errors.InconsistentTopicIdException;
import org.apache.kafka.common.errors.InvalidCommitOffsetSizeException;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidRequiredAcksException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.InvalidTxnTimeoutException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.LeaderNotAvailableException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.NotControllerException;
import org.apache.kafka.common.errors.NotCoordinatorException;
import org.apache.kafka.common.errors.NotEnoughReplicasAfterAppendException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;
import org.apache.kafka.common.errors.OffsetNotAvailableException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.ReplicaNotAvailableException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.StaleBrokerEpochException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.ThrottlingQuotaExceededException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.errors.UnknownLeaderEpochException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.UnknownProducerIdException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.UnsupportedCompressionTypeException;
import org.apache.kafka.common.errors.UnsupportedForMessageFormatException;
import org.apache.kafka.common.errors.UnsupportedSaslMechanismException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/** Kafka's error codes, as the exceptions that its own clients throw. */
public final class ErrorCodes {
  public static final short NONE = 0;
  public static final short UNKNOWN_TOPIC_OR_PARTITION = 3;
  public static final short LEADER_NOT_AVAILABLE = 5;
  public static final short MESSAGE_TOO_LARGE = 10;
  public static final short TOPIC_AUTHORIZATION_FAILED = 29;
  public static final short OUT_OF_ORDER_SEQUENCE_NUMBER = 45;
  public static final short DUPLICATE_SEQUENCE_NUMBER = 46;
  public static final short INVALID_PRODUCER_EPOCH = 47;
  public static final short UNKNOWN_PRODUCER_ID = 59;
  public static final short INVALID_RECORD_STATE = 121;

  private ErrorCodes() {}

  /** The exception for a code other than {@link #NONE}. */
  public static ApiException toException(short code, String message) {
    return switch (code) {
      case 1 -> new OffsetOutOfRangeException(message);
      case 2 -> new CorruptRecordException(message);
      case 3 -> new UnknownTopicOrPartitionException(message);
      case 5 -> new LeaderNotAvailableException(message);
      case 6 -> new NotLeaderOrFollowerException(message);
      case 7 -> new TimeoutException(message);
      case 8 -> new BrokerNotAvailableException(message);
      case 9 -> new ReplicaNotAvailableException(message);
      case 10 -> new RecordTooLargeException(message);
      case 12 -> new OffsetMetadataTooLarge(message);
      case 13 -> new NetworkException(message);
      case 14 -> new CoordinatorLoadInProgressException(message);
      case 15 -> new CoordinatorNotAvailableException(message);
      case 16 -> new NotCoordinatorException(message);
      case 17 -> new InvalidTopicException(message);
      case 18 -> new RecordBatchTooLargeException(message);
      case 19 -> new NotEnoughReplicasException(message);
      case 20 -> new NotEnoughReplicasAfterAppendException(message);
      case 21 -> new InvalidRequiredAcksException(message);
      case 22 -> new IllegalGenerationException(message);
      case 24 -> new InvalidGroupIdException(message);
      case 25 -> new UnknownMemberIdException(message);
      case 27 -> new RebalanceInProgressException(message);
      case 28 -> new InvalidCommitOffsetSizeException(message);
      case 29 -> new TopicAuthorizationException(message);
      case 30 -> new GroupAuthorizationException(message);
      case 31 -> new ClusterAuthorizationException(message);
      case 32 -> new InvalidTimestampException(message);
      case 33 -> new UnsupportedSaslMechanismException(message);
      case 34 -> new IllegalSaslStateException(message);
      case 35 -> new UnsupportedVersionException(message);
      case 37 -> new InvalidPartitionsException(message);
      case 38 -> new InvalidReplicationFactorException(message);
      case 41 -> new NotControllerException(message);
      case 42 -> new InvalidRequestException(message);
      case 43 -> new UnsupportedForMessageFormatException(message);
      case 44 -> new PolicyViolationException(message);
      case 45 -> new OutOfOrderSequenceException(message);
      case 46 -> new DuplicateSequenceException(message);
      case 47 -> new InvalidProducerEpochException(message);
      case 48 -> new InvalidTxnStateException(message);
      case 49 -> new InvalidPidMappingException(message);
      case 50 -> new InvalidTxnTimeoutException(message);
      case 51 -> new ConcurrentTransactionsException(message);
      case 53 -> new TransactionalIdAuthorizationException(message);
      case 56 -> new KafkaStorageException(message);
      case 58 -> new SaslAuthenticationException(message);
      case 59 -> new UnknownProducerIdException(message);
      case 69 -> new GroupIdNotFoundException(message);
      case 74 -> new FencedLeaderEpochException(message);
      case 75 -> new UnknownLeaderEpochException(message);
      case 76 -> new UnsupportedCompressionTypeException(message);
      case 77 -> new StaleBrokerEpochException(message);
      case 78 -> new OffsetNotAvailableException(message);
      case 81 -> new GroupMaxSizeReachedException(message);
      case 82 -> new FencedInstanceIdException(message);
      case 87 -> new InvalidRecordException(message);
      case 89 -> new ThrottlingQuotaExceededException(message);
      case 90 -> new ProducerFencedException(message);
      case 100 -> new UnknownTopicIdException(message);
      case 103 -> new InconsistentTopicIdException(message);
      case 110 -> new FencedMemberEpochException(message);
      case 113 -> new StaleMemberEpochException(message);
      case 120 -> new TransactionAbortableException(message);
      case 121 -> new InvalidRecordStateException(message);
      case 124 -> new FencedStateEpochException(message);
      default -> new UnknownServerException(message + " (error code " + code + ")");
    };
  }

  /** The exception for a request about one topic. */
  public static ApiException forTopic(short code, String topic) {
    return code == TOPIC_AUTHORIZATION_FAILED
        ? new TopicAuthorizationException(Set.of(topic))
        : toException(code, "Topic " + topic + ": " + explain(code));
  }

  /** The exception for a request about one partition. */
  public static ApiException forPartition(short code, TopicPartition partition) {
    return code == TOPIC_AUTHORIZATION_FAILED
        ? forTopic(code, partition.topic())
        : toException(code, partition + ": " + explain(code));
  }

  /** The exception for a request about one transactional id. */
  static ApiException forTransaction(short code, String transactionalId) {
    return toException(code, "Transactional id " + transactionalId + ": " + explain(code));
  }

  static String explain(short code) {
    return switch (code) {
      case 1 -> "the offset is outside the log";
      case 2 -> "the batch is corrupt, or has a record without a key for a compacted topic";
      case 3, 100 -> "no such topic or partition";
      case 5, 6, 74, 75 -> "the leader is changing";
      case 7 -> "the broker timed out";
      case 10, 18 -> "the batch is too large; raise the topic's max.message.bytes";
      case 17 -> "the name is not legal, or the topic is internal";
      case 19, 20 -> "fewer replicas are in sync than min.insync.replicas";
      case 30 -> "the principal may not use this group";
      case 32 -> "a timestamp is outside the range that the topic allows";
      case 44 ->
          "the partition has too many producers to admit this one, or to tell that its batch is no"
              + " duplicate; reuse producers, or set enable.idempotence=false in short-lived ones";
      case 47, 90 ->
          "the producer is fenced: another has taken its transactional.id, or its transaction"
              + " outlasted transaction.timeout.ms";
      case 48, 120 -> "the coordinator has no such transaction open";
      case 49 -> "the transactional.id has expired, or belongs to another producer id";
      case 50 ->
          "transaction.timeout.ms must be positive, and within the broker's"
              + " transaction.max.timeout.ms";
      case 51 -> "the last transaction is still ending";
      case 53 -> "the principal may not write with this transactional.id";
      case 56 -> "the broker's disk is full or has failed";
      case 87 ->
          "a record is not valid for this topic, such as one without a key if it is compacted";
      case 121 -> "the records are not locked for this worker; their lock may have timed out";
      default -> "the broker refused with error code " + code;
    };
  }
}
