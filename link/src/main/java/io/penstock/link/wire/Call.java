package io.penstock.link.wire;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.apache.kafka.common.errors.NetworkException;

/** A request, and how to read its reply. */
public record Call<R>(int apiKey, int version, ByteBuffer body, Function<WireReader, R> parser) {
  /** Reads a reply's body. A malformed one counts as a fault of the network, so it is retried. */
  public R parse(ByteBuffer reply) {
    try {
      return parser.apply(new WireReader(reply));
    } catch (BufferUnderflowException e) {
      throw new NetworkException("The broker's reply to API " + apiKey + " is malformed", e);
    }
  }
}
