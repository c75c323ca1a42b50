/**
 * The work for one record does not grow with the partitions that are being read. These tests count
 * it, with the broker in their own JVM, and never time it.
 */
package io.penstock.systemtest.work;
