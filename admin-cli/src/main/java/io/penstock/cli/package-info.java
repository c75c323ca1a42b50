/**
 * The {@code penstock} command: its entry point, and how failures reach the user. Runs on the main
 * thread.
 */
@NullMarked
package io.penstock.cli;

import org.jspecify.annotations.NullMarked;
