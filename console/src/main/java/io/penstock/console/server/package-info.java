/**
 * HTTP, and who may come in. Pages see none of it. Each request runs on a virtual thread of its
 * own.
 */
@NullMarked
package io.penstock.console.server;

import org.jspecify.annotations.NullMarked;
