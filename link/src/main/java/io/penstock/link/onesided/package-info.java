/**
 * Links that read and write a broker's memory directly, the same code on {@code shm} and {@code
 * rdma}. A link's user runs all of it but heartbeats and the arrival of replies, which are the
 * network thread's.
 */
@NullMarked
package io.penstock.link.onesided;

import org.jspecify.annotations.NullMarked;
