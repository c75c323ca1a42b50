package io.penstock.link;

/** A transport that {@code auto} passed over or left, and the kind of reason. */
public record Fallback(Transport transport, TransportUnavailableException.Reason reason) {}
