/**
 * Consumer groups on Kafka's classic protocol, and their committed offsets.
 *
 * <p>One coordinator thread owns all of the state. Public types are safe to call from any thread.
 */
@NullMarked
package io.penstock.broker.group;

import org.jspecify.annotations.NullMarked;
