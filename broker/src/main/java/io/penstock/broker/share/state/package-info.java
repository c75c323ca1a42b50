/**
 * What a share group keeps: its rules, and how far it has come in each partition. The state lives
 * in a compacted topic, whose leaders coordinate it.
 *
 * <p>One coordinator thread owns the state, and lends it to data agents for writes. Public types
 * are safe to call from any thread.
 */
@NullMarked
package io.penstock.broker.share.state;

import org.jspecify.annotations.NullMarked;
