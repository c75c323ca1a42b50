package io.penstock.broker.controller;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.LogEnd;
import java.util.List;

/**
 * A broker's sign of life. It is never written to the log.
 *
 * @param imageVersion the version that the broker and its listeners have reached
 * @param wanted the state that the broker asks for
 * @param logEnds one for each of its partitions that has no leader
 */
public record Heartbeat(
    int brokerId,
    long brokerEpoch,
    long imageVersion,
    BrokerInfo.State wanted,
    List<LogEnd> logEnds) {}
