/**
 * The few Kafka requests that the client sends, each at one version that Kafka 3.9 and 4.x both
 * serve. They are written by hand because Kafka's generated classes are internal and differ between
 * the releases an application may pin. Nothing here is shared between threads.
 */
@NullMarked
package io.penstock.link.wire;

import org.jspecify.annotations.NullMarked;
