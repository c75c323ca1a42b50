/** Sizes, units and users' text, as people read and write them. Runs on the caller's thread. */
@NullMarked
package io.penstock.operations.text;

import org.jspecify.annotations.NullMarked;
