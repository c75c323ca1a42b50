/**
 * Kafka's v2 record batches: their layout, and how to build, read, validate and compress them.
 *
 * <p>Batches live in big-endian buffers and are addressed by absolute position; a buffer's own
 * position and limit are left as they were. Each object is used by one thread at a time.
 */
@NullMarked
package io.penstock.protocol.record;

import org.jspecify.annotations.NullMarked;
