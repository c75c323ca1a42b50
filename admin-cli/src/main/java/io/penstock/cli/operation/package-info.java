/**
 * What the commands do to a cluster, apart from their options and their printing. An operation
 * takes Kafka's {@code Admin}, returns records, and runs on its caller's thread. One that destroys
 * is planned first, so that the caller can show what goes.
 */
@NullMarked
package io.penstock.cli.operation;

import org.jspecify.annotations.NullMarked;
