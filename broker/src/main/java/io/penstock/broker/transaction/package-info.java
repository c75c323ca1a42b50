/**
 * The transaction coordinator. {@code TransactionShard} decides, with no I/O, and {@code
 * Transactions} carries its decisions out; both run on the coordinator's thread, or on the data
 * agent that stands in for it. Handlers run on a connection's event loop, and requests to other
 * brokers on an event loop of their own.
 */
@NullMarked
package io.penstock.broker.transaction;

import org.jspecify.annotations.NullMarked;
