package io.penstock.broker.network;

import org.apache.kafka.common.protocol.ApiMessage;

/**
 * A parsed Kafka request.
 *
 * @param clientId the client's own name for itself, empty if it gave none; untrusted text
 * @param body buffers in it (a Produce's records) are valid until the handler's future completes
 */
public record Request<T extends ApiMessage>(
    Connection connection, short version, String clientId, T body) {}
