/**
 * Partition logs on disk. This package holds their settings, values and exceptions. Begin at {@code
 * folder.DataFolder}, which opens a {@code log.Log}.
 *
 * <p>A package imports only those after it: folder, log, recovery, compaction, checkpoint, segment,
 * disk.
 */
@NullMarked
package io.penstock.storage;

import org.jspecify.annotations.NullMarked;
