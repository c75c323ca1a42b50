package io.penstock.client.transaction;

import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.IllegalGenerationException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.UnknownProducerIdException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * What a failure means to a transactional producer, as Kafka's decides it.
 *
 * @param fatal whether the producer can only be closed. Otherwise an abort lets it go on.
 */
record TransactionFault(KafkaException cause, boolean fatal) {
  /** A record was not stored. */
  static TransactionFault ofRecord(KafkaException cause) {
    if (cause instanceof RetriableException || cause instanceof InvalidTxnStateException) {
      // A commit that throws TimeoutException may be repeated, so a record's must not look like it.
      var abortable = new TransactionAbortableException("A record failed: " + cause.getMessage());
      abortable.initCause(cause);
      return new TransactionFault(abortable, false);
    }
    return new TransactionFault(
        cause, cause instanceof ProducerFencedException || endsProducer(cause));
  }

  /** A coordinator refused to add partitions. */
  static TransactionFault ofAddition(KafkaException cause) {
    return cause instanceof TopicAuthorizationException
        ? new TransactionFault(cause, false)
        : ofRequest(cause);
  }

  /** A coordinator refused any other request. */
  static TransactionFault ofRequest(KafkaException cause) {
    if (cause instanceof InvalidProducerEpochException
        || cause instanceof ProducerFencedException) {
      return new TransactionFault(new ProducerFencedException(cause.getMessage()), true);
    } else if (isOfMembership(cause)) {
      String message = "The offsets are not part of the transaction: the group has moved on. ";
      return new TransactionFault(new CommitFailedException(message + cause.getMessage()), false);
    } else if (cause instanceof TransactionAbortableException
        || cause instanceof UnknownProducerIdException
        || cause instanceof GroupAuthorizationException
        || cause instanceof FencedInstanceIdException) {
      return new TransactionFault(cause, false);
    } else if (endsProducer(cause)
        || cause instanceof InvalidTxnStateException
        || cause instanceof AuthenticationException) {
      return new TransactionFault(cause, true);
    }
    return new TransactionFault(
        new KafkaException("The coordinator refused: " + cause.getMessage(), cause), true);
  }

  /** Whether access is all that is missing, which may be granted before the next try. */
  boolean isOfAccess() {
    return cause instanceof TransactionalIdAuthorizationException
        || cause instanceof ClusterAuthorizationException;
  }

  /** What every later call throws. */
  KafkaException reminder() {
    if (cause instanceof ProducerFencedException) {
      return new ProducerFencedException(cause.getMessage());
    } else if (cause instanceof InvalidProducerEpochException) {
      return new InvalidProducerEpochException(cause.getMessage());
    }
    return new KafkaException(
        "Cannot execute transactional method because we are in an error state; "
            + (fatal ? "close the producer" : "abort the transaction"),
        cause);
  }

  private static boolean endsProducer(KafkaException cause) {
    return cause instanceof TransactionalIdAuthorizationException
        || cause instanceof ClusterAuthorizationException
        || cause instanceof UnsupportedVersionException
        || cause instanceof InvalidPidMappingException;
  }

  private static boolean isOfMembership(KafkaException cause) {
    return cause instanceof UnknownMemberIdException
        || cause instanceof IllegalGenerationException
        || cause instanceof GroupIdNotFoundException
        || cause instanceof StaleMemberEpochException;
  }
}
