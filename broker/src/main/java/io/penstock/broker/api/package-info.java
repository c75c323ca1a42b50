/**
 * One handler for each Kafka API about topics and records. Handlers start on the connection's event
 * loop and finish on whichever thread completes their work.
 */
@NullMarked
package io.penstock.broker.api;

import org.jspecify.annotations.NullMarked;
