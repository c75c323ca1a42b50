/** The command that serves the web console. Its own thread only waits for the end. */
@NullMarked
package io.penstock.cli.web;

import org.jspecify.annotations.NullMarked;
