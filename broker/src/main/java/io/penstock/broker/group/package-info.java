/**
 * Classic, consumer, streams and share groups, and their committed offsets. Kafka's own coordinator
 * makes the decisions; this package gives it requests, metadata and offset slots.
 *
 * <p>One coordinator thread owns all of the state. Public types are safe to call from any thread.
 */
@NullMarked
package io.penstock.broker.group;

import org.jspecify.annotations.NullMarked;
