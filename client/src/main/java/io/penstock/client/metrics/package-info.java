/** Publishes a client's totals as Kafka metrics. They are read on whichever thread asks. */
@NullMarked
package io.penstock.client.metrics;

import org.jspecify.annotations.NullMarked;
