/**
 * What the client knows of the cluster, and the requests that are not part of a link. The network
 * thread keeps it current; any thread may read it.
 */
@NullMarked
package io.penstock.client.cluster;

import org.jspecify.annotations.NullMarked;
