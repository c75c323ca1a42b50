/**
 * The page that says whether the cluster is well. It is sampled on a virtual thread, and shown on
 * the request's.
 */
@NullMarked
package io.penstock.console.cluster;

import org.jspecify.annotations.NullMarked;
