/**
 * A broker for JUnit Jupiter tests. {@link io.penstock.junit.PenstockExtension} is the whole API,
 * and any thread may use it. It starts the broker in a second JVM, from jars that this one carries.
 */
@NullMarked
package io.penstock.junit;

import org.jspecify.annotations.NullMarked;
