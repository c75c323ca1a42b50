/** The client beside each version of kafka-clients that an application may have pinned. */
package io.penstock.systemtest.versions;
