/**
 * The desk at which a share group's worker takes and answers for records: its orders go in one
 * tray, and the broker's notices come back in another.
 */
@NullMarked
package io.penstock.protocol.desk;

import org.jspecify.annotations.NullMarked;
