/**
 * Open transactions, and the readers that they hold back. Each page runs on its request's thread.
 */
@NullMarked
package io.penstock.console.transactions;

import org.jspecify.annotations.NullMarked;
