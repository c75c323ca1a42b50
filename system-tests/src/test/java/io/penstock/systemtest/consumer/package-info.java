/** What {@code PenstockConsumer} promises beyond Kafka's contract. */
package io.penstock.systemtest.consumer;
