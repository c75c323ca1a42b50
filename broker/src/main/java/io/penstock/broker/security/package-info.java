/**
 * TLS, SASL and ACLs. Authentication runs on the connection's event loop; authorization is safe on
 * any thread. The keys that sign OAuth tokens are read on {@code penstock-keys}.
 */
@NullMarked
package io.penstock.broker.security;

import org.jspecify.annotations.NullMarked;
