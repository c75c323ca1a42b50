package io.penstock.protocol.control;

/**
 * A faster transport that a client could not use, in its own words.
 *
 * @param reason the kind of cause, in lower case, such as {@code unreachable}
 */
public record PassedOver(String transport, String reason, String message) {}
