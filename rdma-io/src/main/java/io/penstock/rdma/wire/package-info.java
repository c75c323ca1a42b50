/** The header that handshakes and grants share. Not for use outside this module; any thread. */
@NullMarked
package io.penstock.rdma.wire;

import org.jspecify.annotations.NullMarked;
