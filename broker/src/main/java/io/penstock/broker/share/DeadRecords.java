package io.penstock.broker.share;

/** Records that were rejected, or else reached the limit of deliveries. */
record DeadRecords(long firstOffset, long nextOffset, int deliveries, boolean rejected) {}
