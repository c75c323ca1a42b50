/** Commands that start, inspect and rearrange a cluster. They run on the main thread. */
@NullMarked
package io.penstock.cli.cluster;

import org.jspecify.annotations.NullMarked;
