/**
 * Commands for topics, groups, ACLs, users and quotas, on Kafka's {@code Admin}. They run on the
 * main thread.
 */
@NullMarked
package io.penstock.cli.admin;

import org.jspecify.annotations.NullMarked;
