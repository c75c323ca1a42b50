/**
 * The commands about one-sided transports: whether this machine can use them, and what a broker
 * holds for them. They run on the main thread.
 */
@NullMarked
package io.penstock.cli.host;

import org.jspecify.annotations.NullMarked;
