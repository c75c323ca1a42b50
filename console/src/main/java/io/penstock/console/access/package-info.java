/** ACLs and quotas: who may do what, and how fast. Each page runs on its request's thread. */
@NullMarked
package io.penstock.console.access;

import org.jspecify.annotations.NullMarked;
