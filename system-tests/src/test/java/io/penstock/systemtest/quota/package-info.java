/** Clients' quotas, on every transport. */
@NullMarked
package io.penstock.systemtest.quota;

import org.jspecify.annotations.NullMarked;
