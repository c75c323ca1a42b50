/**
 * The ring through which one connection hands batches to the broker. The writer owns one end and
 * the data agent the other.
 */
@NullMarked
package io.penstock.protocol.ring;

import org.jspecify.annotations.NullMarked;
