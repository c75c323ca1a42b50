/**
 * The parts of {@code PenstockConsumer}: positions, records, commits and group membership. All run
 * on the application's thread, inside its calls; other threads only complete futures and wake it.
 */
@NullMarked
package io.penstock.client.consumer;

import org.jspecify.annotations.NullMarked;
