/**
 * One-sided access to a peer's memory, over RDMA verbs or shared memory.
 *
 * <p>One side opens a {@link io.penstock.rdma.Host} and exposes regions; one thread runs it, by
 * calling its {@link io.penstock.rdma.Poller}. The other side opens an {@link
 * io.penstock.rdma.Endpoint}, which one thread at a time uses. Handshakes and grants are opaque
 * bytes that the caller carries between the two.
 */
@NullMarked
package io.penstock.rdma;

import org.jspecify.annotations.NullMarked;
