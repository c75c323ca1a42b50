/**
 * The seam between a transport and what reads or writes through it, a client's engines or a
 * follower: one link per broker and direction, and the choice among transports. A link runs on the
 * thread that polls it; links are opened on the network thread.
 */
@NullMarked
package io.penstock.link;

import org.jspecify.annotations.NullMarked;
