package io.penstock.broker.follower;

import io.penstock.link.FeedRequest;
import io.penstock.link.network.Brokers;
import org.apache.kafka.common.Node;

/** How to reach a leader, and as whom. */
record Upstream(Node leader, Brokers brokers, FeedRequest.Follower self) {}
