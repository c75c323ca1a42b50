/**
 * The client's public API: the zero-copy reader and writer, and Kafka's Producer and Consumer on
 * the same engines. Subpackages are internal. Each type says which threads may use it.
 */
@NullMarked
package io.penstock.client;

import org.jspecify.annotations.NullMarked;
