package io.penstock.broker.follower;

import io.penstock.client.cluster.Brokers;
import io.penstock.client.link.FeedRequest;
import org.apache.kafka.common.Node;

/**
 * How to reach a leader, and as whom.
 *
 * @param wakeup tells the copying thread that an answer has come
 */
record Upstream(Node leader, Brokers brokers, FeedRequest.Follower self, Runnable wakeup) {}
