/**
 * What the providers need from Linux, through the foreign function API: descriptors, mappings,
 * sealed memory, Unix sockets and epoll. Not for use outside this module. It starts no thread.
 */
@NullMarked
package io.penstock.rdma.linux;

import org.jspecify.annotations.NullMarked;
