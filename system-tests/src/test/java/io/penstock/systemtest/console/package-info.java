/** The web console, used in a real browser against real brokers. */
package io.penstock.systemtest.console;
