/**
 * The partitions a broker holds: appends, acknowledgements, reads and upkeep.
 *
 * <p>A log has one writer at a time. While the broker leads a partition that is its {@link
 * io.penstock.broker.partition.DataAgent}; while it follows, the thread that copies from the
 * leader. Opening, flushing, retention and compaction run on background threads, and reads on the
 * caller's.
 */
@NullMarked
package io.penstock.broker.partition;

import org.jspecify.annotations.NullMarked;
