/**
 * Groups of every kind: their members, their lag and their offsets. Runs on the caller's thread.
 */
@NullMarked
package io.penstock.operations.group;

import org.jspecify.annotations.NullMarked;
