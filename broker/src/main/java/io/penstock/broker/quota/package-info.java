/**
 * Clients' quotas: which one binds a client, and how long it must wait. An allowance belongs to the
 * thread that serves its client; the buckets behind them are safe on any thread.
 */
@NullMarked
package io.penstock.broker.quota;

import org.jspecify.annotations.NullMarked;
