/**
 * The slots in which a group member commits offsets by compare-and-swap. The member owns the
 * request words and the broker the results.
 */
@NullMarked
package io.penstock.protocol.slot;

import org.jspecify.annotations.NullMarked;
