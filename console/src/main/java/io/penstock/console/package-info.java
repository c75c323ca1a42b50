/** The web console, a client of the cluster. Each request runs on a virtual thread of its own. */
@NullMarked
package io.penstock.console;

import org.jspecify.annotations.NullMarked;
