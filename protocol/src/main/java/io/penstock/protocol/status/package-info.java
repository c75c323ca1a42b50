/**
 * The tables in which a broker publishes how far each partition may be read, and which have
 * changed. The data agents write them; each reader reads them on its own thread.
 */
@NullMarked
package io.penstock.protocol.status;

import org.jspecify.annotations.NullMarked;
