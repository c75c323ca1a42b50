/** The client side of one measurement. It is the whole of a process, and starts its own threads. */
@NullMarked
package io.penstock.bench.load;

import org.jspecify.annotations.NullMarked;
