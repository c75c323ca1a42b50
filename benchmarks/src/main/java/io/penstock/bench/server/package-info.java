/** Starts, watches and stops the processes under test, on the thread that runs the benchmark. */
@NullMarked
package io.penstock.bench.server;

import org.jspecify.annotations.NullMarked;
