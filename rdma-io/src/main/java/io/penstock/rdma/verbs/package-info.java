/**
 * The RDMA provider: reliable-connected queue pairs on plain libibverbs. The host's classes run on
 * its poller's thread. An endpoint runs on its user's, under a lock that lets another thread abort
 * it; one daemon thread, which lives while endpoints do, aborts those whose device has gone.
 */
@NullMarked
package io.penstock.rdma.verbs;

import org.jspecify.annotations.NullMarked;
