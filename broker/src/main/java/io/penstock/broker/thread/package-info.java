/** Runs the broker's own threads and schedules, so that no failure ends one unnoticed. */
@NullMarked
package io.penstock.broker.thread;

import org.jspecify.annotations.NullMarked;
