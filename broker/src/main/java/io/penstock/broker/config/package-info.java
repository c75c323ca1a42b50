/**
 * Typed settings, and how they are read from a file, the environment and overrides. Everything here
 * is immutable and safe on any thread.
 */
@NullMarked
package io.penstock.broker.config;

import org.jspecify.annotations.NullMarked;
