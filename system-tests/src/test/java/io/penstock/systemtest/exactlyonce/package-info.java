/**
 * Other people's exactly-once applications, run unchanged while brokers are killed. Their sources
 * are among the resources, since each needs a class path of its own.
 */
package io.penstock.systemtest.exactlyonce;
