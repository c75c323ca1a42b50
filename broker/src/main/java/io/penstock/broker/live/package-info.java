/**
 * What an operator changes while a broker runs: its settings, and the levels of its log. Changes of
 * settings take turns on the thread {@code penstock-settings}, which reads key stores and waits for
 * the metadata. Levels change on the caller's thread.
 */
@NullMarked
package io.penstock.broker.live;

import org.jspecify.annotations.NullMarked;
