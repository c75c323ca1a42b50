package io.penstock.broker.metadata;

import java.util.Map;
import org.apache.kafka.common.Uuid;

/**
 * A leader's proposal for its in-sync set, valid only at the epochs that it names.
 *
 * @param isr each member, the leader included, with the broker epoch at which it was seen in sync.
 *     The epoch is checked only for members that are new.
 */
public record IsrChange(
    Uuid topicId, int partition, int leaderEpoch, int partitionEpoch, Map<Integer, Long> isr) {}
