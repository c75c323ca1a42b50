/**
 * The messages by which a client sets up one-sided access, carried on the Kafka listener. They are
 * immutable, so any thread may use them.
 */
@NullMarked
package io.penstock.protocol.control;

import org.jspecify.annotations.NullMarked;
