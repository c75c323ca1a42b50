/**
 * A producer's side of Kafka's transactions: its states, and its requests to the coordinators. It
 * has no thread, and runs inside the write engine's calls.
 */
@NullMarked
package io.penstock.client.transaction;

import org.jspecify.annotations.NullMarked;
