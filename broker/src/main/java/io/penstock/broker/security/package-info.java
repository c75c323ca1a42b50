/**
 * TLS, SASL and ACLs. Authentication runs on the connection's event loop; authorization is safe on
 * any thread.
 */
@NullMarked
package io.penstock.broker.security;

import org.jspecify.annotations.NullMarked;
