/**
 * Copies partitions from their leaders, over the same links that consumers use. Each leader has one
 * thread here, which reads, appends and reports without handing anything to another.
 */
@NullMarked
package io.penstock.broker.follower;

import org.jspecify.annotations.NullMarked;
