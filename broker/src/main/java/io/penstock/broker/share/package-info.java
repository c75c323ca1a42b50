/**
 * Work queues on a partition's leader: which records of a share group are locked by which worker,
 * and Kafka's requests to take and answer them. A share-partition lives on its partition's data
 * agent, and a share session on its connection's event loop.
 */
@NullMarked
package io.penstock.broker.share;

import org.jspecify.annotations.NullMarked;
