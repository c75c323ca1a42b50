/**
 * Commands that read a stopped broker's files, and never change them. They run on the main thread.
 */
@NullMarked
package io.penstock.cli.log;

import org.jspecify.annotations.NullMarked;
