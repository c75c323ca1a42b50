/** {@code produce} and {@code consume}: records to and from lines. They run on the main thread. */
@NullMarked
package io.penstock.cli.records;

import org.jspecify.annotations.NullMarked;
