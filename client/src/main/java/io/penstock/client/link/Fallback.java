package io.penstock.client.link;

import io.penstock.client.Transport;

/** A transport that {@code auto} passed over or left, and the kind of reason. */
public record Fallback(Transport transport, TransportUnavailableException.Reason reason) {}
