package io.penstock.broker.partition;

import org.apache.kafka.common.Uuid;

/** Names a partition apart from those of any earlier topic with the same name. */
record ReplicaKey(Uuid topicId, int index) {}
