/**
 * What the broker does so that clients can reach its memory: sessions, and the status tables,
 * windows, rings and offset slots that they lease.
 *
 * <p>The session agent owns every endpoint, region and lease, and does all mapping and registering.
 * The data agent only writes status entries and drains rings. Heartbeats and waits stay on the
 * network threads, so that a slow registration delays neither.
 */
@NullMarked
package io.penstock.broker.onesided;

import org.jspecify.annotations.NullMarked;
