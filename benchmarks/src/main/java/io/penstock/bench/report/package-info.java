/** Results, and their forms as text, JSON and HTML. Nothing here has a thread. */
@NullMarked
package io.penstock.bench.report;

import org.jspecify.annotations.NullMarked;
