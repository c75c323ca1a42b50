/**
 * A broker's data folder: its lock and identity, and the opening, deleting and setting aside of
 * logs. Any thread; calls wait for the disk.
 */
@NullMarked
package io.penstock.storage.folder;

import org.jspecify.annotations.NullMarked;
