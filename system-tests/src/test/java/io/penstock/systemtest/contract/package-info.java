/**
 * One suite for what Kafka's clients may expect, run on several targets. Each contract is an
 * interface of tests, and each target a class that implements them. The run on Apache Kafka proves
 * the tests. A target's tests share one broker and run at once, so each uses names of its own.
 */
package io.penstock.systemtest.contract;
