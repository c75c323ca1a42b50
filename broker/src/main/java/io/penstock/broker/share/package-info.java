/**
 * Work queues on a partition's leader: which records of a share group are locked by which worker. A
 * share-partition lives on its partition's data agent. Scans of the log, which may wait for the
 * disk, have threads of their own.
 */
@NullMarked
package io.penstock.broker.share;

import org.jspecify.annotations.NullMarked;
