/**
 * Starts brokers, commands and other programs for a test, and always ends them. {@link
 * io.penstock.systemtest.harness.Rig} is the way in. Used by the test's thread.
 */
package io.penstock.systemtest.harness;
