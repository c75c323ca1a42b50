/**
 * ShareFetch and ShareAcknowledge, by which stock clients take and answer records. A session lives
 * on its connection's event loop, and its seats on their partitions' data agents. What both touch
 * is guarded by the session's monitor, which nobody holds while calling a seat.
 */
@NullMarked
package io.penstock.broker.share.fetch;

import org.jspecify.annotations.NullMarked;
