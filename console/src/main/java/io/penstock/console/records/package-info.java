/** Browses, searches, follows and sends records. Runs on the thread of a request. */
@NullMarked
package io.penstock.console.records;

import org.jspecify.annotations.NullMarked;
