/** Puts Kafka Streams on Penstock's clients. It has no thread: Streams calls it from its own. */
@NullMarked
package io.penstock.streams;

import org.jspecify.annotations.NullMarked;
