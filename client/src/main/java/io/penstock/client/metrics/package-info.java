/**
 * Publishes a client's counts as Kafka's metrics. Values are worked out on whichever thread asks,
 * and reporters hear of changes on a thread of their own.
 */
@NullMarked
package io.penstock.client.metrics;

import org.jspecify.annotations.NullMarked;
