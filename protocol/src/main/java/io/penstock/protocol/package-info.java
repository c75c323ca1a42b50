/** Every byte layout that two sides share. Nothing here does I/O or owns a thread. */
@NullMarked
package io.penstock.protocol;

import org.jspecify.annotations.NullMarked;
