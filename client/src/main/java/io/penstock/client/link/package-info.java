/**
 * The seam between the read and write engines and a transport: one link per broker and direction,
 * and the choice among transports. A link runs on the thread that polls it; links are opened on the
 * network thread.
 */
@NullMarked
package io.penstock.client.link;

import org.jspecify.annotations.NullMarked;
