/**
 * What a client counts for its metrics. Each count has one writer, which takes no lock and reads no
 * clock for it. Any thread may read.
 */
@NullMarked
package io.penstock.link.counts;

import org.jspecify.annotations.NullMarked;
