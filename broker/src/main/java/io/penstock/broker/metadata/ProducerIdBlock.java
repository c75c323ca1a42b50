package io.penstock.broker.metadata;

/** Producer ids that no other broker will ever hand out. */
public record ProducerIdBlock(long first, int count) {}
