/** What an operator relies on: metrics, {@code top}, logins, limits, and text that stays text. */
package io.penstock.systemtest.operations;
