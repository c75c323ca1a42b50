package io.penstock.broker.network;

import io.penstock.protocol.control.PassedOver;
import java.util.List;

/**
 * A connection, as an operator sees it.
 *
 * @param clientId from its latest request; empty before the first
 * @param software the name and version that it gave in ApiVersions, or empty
 * @param carriesRecords whether it has produced or fetched
 * @param passedOver what one of Penstock's clients says of the faster transports
 */
public record OpenConnection(
    Connection connection,
    String clientId,
    long ageMs,
    String software,
    boolean carriesRecords,
    List<PassedOver> passedOver) {}
