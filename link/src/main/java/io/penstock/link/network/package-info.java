/**
 * Connections to a broker's Kafka listener: framing, handshake, TLS and SASL. Any thread may send;
 * replies complete on the client's one network thread, which nothing may block.
 */
@NullMarked
package io.penstock.link.network;

import org.jspecify.annotations.NullMarked;
