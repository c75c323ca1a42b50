/**
 * Has Spring for Apache Kafka make Penstock's clients. Factories are replaced on the thread that
 * starts the application context, and then make clients on any thread.
 *
 * <p>One jar serves Boot 3.5 and 4, which keep their Kafka support in different packages. So
 * nothing here names a type of that support: it works on the beans that come of it.
 */
@NullMarked
package io.penstock.spring;

import org.jspecify.annotations.NullMarked;
