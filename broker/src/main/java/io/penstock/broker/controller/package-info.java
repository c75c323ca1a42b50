/**
 * The decisions of the metadata leader: an image, a command and the time go in, and records come
 * out. There is no I/O, thread or clock here, so a simulation runs the same code as a broker.
 *
 * <p>One thread at a time may use a {@link io.penstock.broker.controller.Controller}.
 */
@NullMarked
package io.penstock.broker.controller;

import org.jspecify.annotations.NullMarked;
