/**
 * Measures Penstock and its peers in turn. One thread starts each server and each load in a process
 * of its own, so that no measurement inherits the heap or the compiled code of another.
 */
@NullMarked
package io.penstock.bench;

import org.jspecify.annotations.NullMarked;
