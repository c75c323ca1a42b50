/**
 * Finds which of a log's batches are intact, and splices other replicas' batches in for the rest.
 * Runs on the background thread that opens, scrubs or repairs the log.
 */
@NullMarked
package io.penstock.storage.recovery;

import org.jspecify.annotations.NullMarked;
