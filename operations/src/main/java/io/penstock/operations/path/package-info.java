/** Who is connected to each broker, on which transport, and why. Runs on its caller's thread. */
@NullMarked
package io.penstock.operations.path;

import org.jspecify.annotations.NullMarked;
