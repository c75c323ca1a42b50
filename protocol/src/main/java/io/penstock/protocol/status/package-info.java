/**
 * The table in which a broker publishes how far each partition may be read. The data agent writes
 * it; each reader reads it on its own thread.
 */
@NullMarked
package io.penstock.protocol.status;

import org.jspecify.annotations.NullMarked;
