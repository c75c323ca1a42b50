/**
 * Writes to many partitions over the links to their leaders: batching, sequences, retries and
 * timeouts. An engine runs on whichever thread calls it, one at a time. Only appending to an open
 * batch and compressing sealed ones may go on beside it.
 */
@NullMarked
package io.penstock.client.write;

import org.jspecify.annotations.NullMarked;
