/** Other people's clients and tools, run unchanged against a Penstock broker. */
package io.penstock.systemtest.tools;
