/**
 * What every coordinator shares: a state machine for each partition of an internal topic that this
 * broker leads, run by Kafka's {@code CoordinatorRuntime} on Penstock's logs.
 *
 * <p>Each {@link io.penstock.broker.coordinator.MachineHost} has one thread, which starts when it
 * is first needed and owns all of its state. Where a machine allows it, a data agent stands in for
 * that thread, never at the same time. Public methods are for any thread.
 */
@NullMarked
package io.penstock.broker.coordinator;

import org.jspecify.annotations.NullMarked;
