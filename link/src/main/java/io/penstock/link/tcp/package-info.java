/**
 * Links made of Kafka's Produce and Fetch, which work everywhere and against Apache Kafka. A link
 * runs on the thread that polls it; replies are parsed on the network thread.
 */
@NullMarked
package io.penstock.link.tcp;

import org.jspecify.annotations.NullMarked;
