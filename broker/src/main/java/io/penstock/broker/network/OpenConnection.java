package io.penstock.broker.network;

/**
 * A connection, as an operator sees it.
 *
 * @param clientId from its latest request; empty before the first
 */
public record OpenConnection(Connection connection, String clientId, long ageMs) {}
