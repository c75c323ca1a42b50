/** The standard streams: tables, JSON and progress. Used by the thread that runs the command. */
@NullMarked
package io.penstock.cli.console;

import org.jspecify.annotations.NullMarked;
