package io.penstock.broker.follower;

import io.penstock.link.Transport;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * How one partition is being copied.
 *
 * @param transport null while it is not: before the divergence check, or after a failure
 * @param lagRecords how far the log ends below the last watermark seen of the leader
 */
public record FollowerStatus(
    TopicPartition partition, int leaderId, @Nullable Transport transport, long lagRecords) {}
