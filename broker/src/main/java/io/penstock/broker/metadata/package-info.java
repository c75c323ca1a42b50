/**
 * What the cluster knows about itself: an immutable {@link
 * io.penstock.broker.metadata.ClusterImage}, the records that change it, and the service through
 * which a broker reads and changes it.
 *
 * <p>Everything here is safe on any thread.
 */
@NullMarked
package io.penstock.broker.metadata;

import org.jspecify.annotations.NullMarked;
