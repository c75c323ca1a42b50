/** The settings of topics, groups, brokers and loggers. Runs on the caller's thread. */
@NullMarked
package io.penstock.operations.config;

import org.jspecify.annotations.NullMarked;
