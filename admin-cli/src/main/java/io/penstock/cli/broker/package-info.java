/** The command that runs a broker. The main thread starts it, waits for a signal and stops it. */
@NullMarked
package io.penstock.cli.broker;

import org.jspecify.annotations.NullMarked;
