/**
 * Derives the bytes of a message from the record that declares it, for control messages and the
 * metadata. Codecs are safe for any thread; a reader or writer belongs to one.
 */
@NullMarked
package io.penstock.protocol.codec;

import org.jspecify.annotations.NullMarked;
