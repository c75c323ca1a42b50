/** Kafka Streams on {@code PenstockClientSupplier}, run in the test's own JVM. */
package io.penstock.systemtest.streams;
