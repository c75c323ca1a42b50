/** Rewrites sealed segments without their superseded records, on a background thread. */
@NullMarked
package io.penstock.storage.compaction;

import org.jspecify.annotations.NullMarked;
