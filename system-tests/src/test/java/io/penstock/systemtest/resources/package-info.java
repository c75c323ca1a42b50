/**
 * What brokers and clients hold for one-sided access: that it is bounded, guarded and given back.
 * The scenarios of one transport share a {@link io.penstock.systemtest.resources.Site}.
 */
package io.penstock.systemtest.resources;
