/**
 * Serves {@code /metrics}, {@code /health} and {@code /ready}, each request on a virtual thread of
 * its own. State is read when it is scraped; only request times are recorded as they happen.
 */
@NullMarked
package io.penstock.broker.metrics;

import org.jspecify.annotations.NullMarked;
