/**
 * Replicates the metadata, and keeps this broker in touch with the metadata leader. The only user
 * of Apache Ratis.
 *
 * <p>Four threads: {@code controller} decides and commits while this broker leads, {@code voters}
 * changes the quorum, {@code session} sends heartbeats, and {@code images} runs the listeners.
 */
@NullMarked
package io.penstock.broker.raft;

import org.jspecify.annotations.NullMarked;
