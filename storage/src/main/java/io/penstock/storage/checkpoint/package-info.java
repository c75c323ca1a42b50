/**
 * What a log derives from its records and saves in its checkpoint: producers' state, leader epochs
 * and past compactions. The log's monitor guards all of it.
 */
@NullMarked
package io.penstock.storage.checkpoint;

import org.jspecify.annotations.NullMarked;
