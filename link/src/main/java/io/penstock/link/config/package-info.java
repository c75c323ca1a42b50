/**
 * The settings that every client shares, under Kafka's names. Immutable, so any thread may read
 * them.
 */
@NullMarked
package io.penstock.link.config;

import org.jspecify.annotations.NullMarked;
