/**
 * Reads many partitions over the links to their leaders: finds positions, follows leaders, checks
 * batches and hands out records. An engine runs on the thread that polls it.
 */
@NullMarked
package io.penstock.client.read;

import org.jspecify.annotations.NullMarked;
