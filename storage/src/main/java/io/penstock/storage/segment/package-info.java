/**
 * One file of a log, its index, and ways to read and to rewrite it. The log's writer appends; any
 * thread may read.
 */
@NullMarked
package io.penstock.storage.segment;

import org.jspecify.annotations.NullMarked;
