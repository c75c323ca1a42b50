/**
 * A worker of a share group: it asks brokers for records, hands them out, and answers for them. All
 * runs on the application's thread but the heartbeats, which run on the network thread.
 */
@NullMarked
package io.penstock.client.share;

import org.jspecify.annotations.NullMarked;
