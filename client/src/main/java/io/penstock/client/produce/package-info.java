/**
 * What PenstockProducer adds to the write engine: partitioning, futures, callbacks, interceptors
 * and metrics. Application threads and one background thread share the engine under one lock;
 * callbacks run on the background thread, outside it.
 */
@NullMarked
package io.penstock.client.produce;

import org.jspecify.annotations.NullMarked;
