/** Who may do what, and how much of it: ACLs and quotas. Runs on the caller's thread. */
@NullMarked
package io.penstock.operations.access;

import org.jspecify.annotations.NullMarked;
