/**
 * Groups of every kind: why one is behind, and how to move or delete it. Each page runs on its
 * request's thread.
 */
@NullMarked
package io.penstock.console.groups;

import org.jspecify.annotations.NullMarked;
