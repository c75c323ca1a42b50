/**
 * What the command and the console do to a cluster, apart from their input and their output. An
 * operation takes Kafka's {@code Admin}, returns records, and runs on its caller's thread. One that
 * destroys is planned first, so that the caller can show what goes.
 */
@NullMarked
package io.penstock.operations;

import org.jspecify.annotations.NullMarked;
