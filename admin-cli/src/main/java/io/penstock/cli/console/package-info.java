/**
 * The standard streams: tables, JSON, progress and escaping. Used by the thread that runs the
 * command.
 */
@NullMarked
package io.penstock.cli.console;

import org.jspecify.annotations.NullMarked;
