/**
 * Partition logs on disk: segments, indexes, recovery, retention, compaction and producer state.
 *
 * <p>Each log has one writer thread, which does not wait for the disk when it appends. Any thread
 * may read. Background threads flush, checkpoint, delete and compact.
 */
@NullMarked
package io.penstock.storage;

import org.jspecify.annotations.NullMarked;
