package io.penstock.storage;

/** What a log knows of a producer. Whatever it doesn't know, or isn't there, is -1. */
public record ProducerState(
    long producerId,
    short epoch,
    int lastSequence,
    long lastTimestampMs,
    int coordinatorEpoch,
    long transactionStartOffset) {}
