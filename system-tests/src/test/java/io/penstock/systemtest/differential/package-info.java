/**
 * Seeded random call sequences, made on Kafka's clients and on Penstock's. Every result and the
 * class of every exception must be the same.
 */
package io.penstock.systemtest.differential;
