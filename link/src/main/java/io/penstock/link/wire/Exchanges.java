package io.penstock.link.wire;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;

/** Knows the requests that carry records or ask for some, whose times the metrics report. */
public final class Exchanges {
  private Exchanges() {}

  public static boolean isExchange(int apiKey) {
    return apiKey == ProduceApi.KEY || apiKey == FetchApi.KEY || apiKey == ShareApis.FETCH;
  }

  /** What a quota has imposed, or -1 if the reply is malformed. The reply is left as it is. */
  public static int throttleMs(int apiKey, ByteBuffer reply) {
    var in = new WireReader(reply.duplicate());
    try {
      if (apiKey == ProduceApi.KEY) {
        ProduceApi.skipResults(in);
      }
      return in.int32();
    } catch (BufferUnderflowException e) {
      return -1; // Its parser will say so.
    }
  }
}
