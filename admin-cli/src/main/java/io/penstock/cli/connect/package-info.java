/** How a command finds a cluster and signs in to it. Runs on the command's thread. */
@NullMarked
package io.penstock.cli.connect;

import org.jspecify.annotations.NullMarked;
