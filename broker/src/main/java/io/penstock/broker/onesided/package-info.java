/**
 * What the broker does so that clients can reach its memory: sessions, and the status tables,
 * windows, rings and offset slots that they lease.
 *
 * <p>The session agent owns every endpoint, region and lease, and leaves to {@link
 * io.penstock.broker.onesided.SessionWorkers} the calls that can block for long. Each data agent
 * hears its own rings' doorbells, feeds their batches to the pipeline, and writes its partitions'
 * status entries and stamps. Heartbeats and waits stay on the network threads. So a slow
 * registration delays none of these.
 */
@NullMarked
package io.penstock.broker.onesided;

import org.jspecify.annotations.NullMarked;
