/**
 * The shared-memory provider: a grant is a descriptor, passed over a Unix socket and mapped. The
 * host's classes run on its poller's thread, and the endpoint's on its user's.
 */
@NullMarked
package io.penstock.rdma.shm;

import org.jspecify.annotations.NullMarked;
