/**
 * Looks at a topic's records, and sends one. A look is a handful of Kafka's own requests with no
 * state on the broker: it joins no group, commits nothing, pins no memory and creates no topic.
 * Runs on the caller's thread.
 */
@NullMarked
package io.penstock.operations.records;

import org.jspecify.annotations.NullMarked;
