/**
 * An open log: appending, reading, flushing, truncation and retention.
 *
 * <p>Each log has one writer thread, which does not wait for the disk when it appends. Any thread
 * may read. Background threads flush, checkpoint, delete and compact.
 */
@NullMarked
package io.penstock.storage.log;

import org.jspecify.annotations.NullMarked;
