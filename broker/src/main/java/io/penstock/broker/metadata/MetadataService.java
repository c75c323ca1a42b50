package io.penstock.broker.metadata;

import org.apache.kafka.common.errors.TimeoutException;

/**
 * All of a broker's ways to see and change the cluster, for the code that puts a broker together.
 * Everything else takes the one part that it calls. No method blocks.
 *
 * <p>A future completes, normally or with a refusal, once this broker's image and listeners are at
 * least as new as the decision. Refusals are Kafka's exceptions. After a {@link TimeoutException}
 * the change may still happen. Futures complete on the service's threads, which must not be held
 * up.
 */
public interface MetadataService
    extends ReplicaReports,
        TopicAdmin,
        PartitionAdmin,
        QuorumAdmin,
        AccessAdmin,
        GroupAdmin,
        BrokerAdmin,
        ProducerIdAllocator {}
