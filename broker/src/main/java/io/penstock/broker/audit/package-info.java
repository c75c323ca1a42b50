/**
 * Writes a line to the broker's log for each change to a topic, a setting, an ACL, a user or a
 * group, with who made it. It runs on whichever thread completes the change.
 */
@NullMarked
package io.penstock.broker.audit;

import org.jspecify.annotations.NullMarked;
