/**
 * Wires one client together: its network thread, metadata, transports and engines. Safe for any
 * thread.
 */
@NullMarked
package io.penstock.client.runtime;

import org.jspecify.annotations.NullMarked;
