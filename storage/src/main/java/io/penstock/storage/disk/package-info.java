/** The file operations and the free space that all logs of a data folder share. Any thread. */
@NullMarked
package io.penstock.storage.disk;

import org.jspecify.annotations.NullMarked;
