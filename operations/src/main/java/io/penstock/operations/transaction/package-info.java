/** Transactional ids and their open transactions. Runs on its caller's thread. */
@NullMarked
package io.penstock.operations.transaction;

import org.jspecify.annotations.NullMarked;
