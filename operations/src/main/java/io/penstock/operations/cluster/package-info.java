/** Brokers, the quorum, and where partitions live. Runs on the caller's thread. */
@NullMarked
package io.penstock.operations.cluster;

import org.jspecify.annotations.NullMarked;
