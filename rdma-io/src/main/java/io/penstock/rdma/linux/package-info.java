/**
 * What the providers need from Linux, through a {@code Binding} to C: descriptors, mappings, sealed
 * memory, Unix sockets and epoll. Not for use outside this module. Its only thread is a cleaner,
 * before Java 22.
 */
@NullMarked
package io.penstock.rdma.linux;

import org.jspecify.annotations.NullMarked;
