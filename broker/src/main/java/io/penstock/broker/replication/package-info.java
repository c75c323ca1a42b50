/**
 * The rules of replication: who is in sync, what is committed, and what a follower may keep.
 *
 * <p>Nothing here does I/O, starts a thread or reads a clock, so a simulation can run this same
 * code. Each object belongs to the thread that writes its partition's log.
 */
@NullMarked
package io.penstock.broker.replication;

import org.jspecify.annotations.NullMarked;
