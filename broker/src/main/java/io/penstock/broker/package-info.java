/**
 * The composition root: {@link io.penstock.broker.Broker} wires the other packages together. It
 * runs on the thread that starts or closes the broker.
 */
@NullMarked
package io.penstock.broker;

import org.jspecify.annotations.NullMarked;
