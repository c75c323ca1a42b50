/**
 * Who is on which transport and why, and what each broker holds for them. Each page runs on its
 * request's thread.
 */
@NullMarked
package io.penstock.console.path;

import org.jspecify.annotations.NullMarked;
