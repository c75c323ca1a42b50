/** {@code penstock top}: samples a cluster and draws it, on the command's own thread. */
@NullMarked
package io.penstock.cli.top;

import org.jspecify.annotations.NullMarked;
