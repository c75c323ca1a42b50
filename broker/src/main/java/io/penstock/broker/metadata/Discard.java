package io.penstock.broker.metadata;

import org.apache.kafka.common.Uuid;

/**
 * A replica whose topic was deleted, or that was moved away. It is the evidence on which its broker
 * deletes the log, and stays in the metadata until that broker has confirmed it.
 */
public record Discard(int brokerId, Uuid topicId, int partition) {}
