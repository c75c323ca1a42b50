/**
 * A tour that needs no set-up: an embedded broker, with a writer and a reader on the main thread,
 * or with the console and a shop whose clients have a thread each.
 */
@NullMarked
package io.penstock.cli.demo;

import org.jspecify.annotations.NullMarked;
