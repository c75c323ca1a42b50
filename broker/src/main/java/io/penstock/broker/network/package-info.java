/**
 * Kafka's framing on Netty: connections, limits, and dispatch to handlers. Each connection belongs
 * to one event loop, which must never block.
 */
@NullMarked
package io.penstock.broker.network;

import org.jspecify.annotations.NullMarked;
