/** Topics: what they hold, and changes to them. Runs on the caller's thread. */
@NullMarked
package io.penstock.operations.topic;

import org.jspecify.annotations.NullMarked;
