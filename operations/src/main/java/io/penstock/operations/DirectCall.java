package io.penstock.operations;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.ConnectionPool;
import io.penstock.link.network.Network;
import io.penstock.link.wire.Call;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.BiFunction;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.Readable;

/** One request to one broker, for the fields of an answer that Kafka's admin client drops. */
public final class DirectCall {
  private DirectCall() {}

  /** The version must be a flexible one. */
  public static <R> R ask(
      Map<String, Object> settings,
      Node broker,
      ApiMessage request,
      short version,
      BiFunction<Readable, Short, R> parser)
      throws ExecutionException, InterruptedException {
    var call =
        new Call<R>(
            request.apiKey(),
            version,
            MessageUtil.toByteBufferAccessor(request, version).buffer(),
            in -> parser.apply(new ByteBufferAccessor(in.rest()), version));
    try (var network = new Network(new ClientSettings(settings))) {
      return new ConnectionPool(network).call(broker, call).get();
    }
  }
}
