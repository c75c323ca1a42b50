/** Topics, their partitions and settings, and changes to them. Runs on the thread of a request. */
@NullMarked
package io.penstock.console.topics;

import org.jspecify.annotations.NullMarked;
