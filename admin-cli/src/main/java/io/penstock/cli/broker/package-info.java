/**
 * The command that runs a broker, and its class cache. The main thread starts the broker, waits for
 * a signal and stops it.
 */
@NullMarked
package io.penstock.cli.broker;

import org.jspecify.annotations.NullMarked;
