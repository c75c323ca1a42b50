/** Large records through small heaps: clients and the broker slow down, and nothing dies. */
package io.penstock.systemtest.memory;
