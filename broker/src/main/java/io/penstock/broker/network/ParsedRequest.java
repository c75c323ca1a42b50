package io.penstock.broker.network;

import static java.util.Objects.requireNonNullElse;

import java.nio.ByteBuffer;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.ApiVersionsRequest;
import org.jspecify.annotations.Nullable;

/**
 * A Kafka request with its header.
 *
 * @param heapBytes an estimate of the memory that serving it takes, beyond its frame
 */
record ParsedRequest(
    ApiKeys key,
    short version,
    int correlationId,
    String clientId,
    AbstractRequest message,
    int heapBytes) {

  /**
   * Parses a frame. A Produce's records stay views of it.
   *
   * @throws InvalidRequestException whatever is wrong with it
   */
  static ParsedRequest parse(ByteBuffer frame) {
    if (frame.remaining() < 2 * Short.BYTES + Integer.BYTES) {
      throw new InvalidRequestException("a request is shorter than a header");
    }
    ApiKeys key = knownKey(frame.getShort(0));
    short version = frame.getShort(Short.BYTES);
    if (version < key.oldestVersion() || version > key.latestVersion(false)) {
      if (key == ApiKeys.API_VERSIONS) {
        // A newer client starts with its own best version and must be told ours.
        var empty = new ApiVersionsRequest(new ApiVersionsRequestData(), (short) 0);
        return new ParsedRequest(key, version, frame.getInt(2 * Short.BYTES), "", empty, 0);
      }
      throw new InvalidRequestException(key.name + " version " + version + " is not served");
    }
    try {
      BoundedReadable readable = new BoundedReadable(frame);
      var header = new RequestHeaderData(readable, key.requestHeaderVersion(version));
      AbstractRequest message = AbstractRequest.parseRequest(key, version, readable).request;
      String clientId = requireNonNullElse(header.clientId(), "");
      return new ParsedRequest(
          key, version, header.correlationId(), clientId, message, readable.heapBytes());
    } catch (RuntimeException e) {
      String reason = requireNonNullElse(e.getMessage(), "it ends too soon");
      throw new InvalidRequestException("a " + key.name + " request is malformed: " + reason, e);
    }
  }

  /** The API with this key, or an {@link InvalidRequestException}. */
  static ApiKeys knownKey(short id) {
    if (!ApiKeys.hasId(id)) {
      throw new InvalidRequestException("API key " + id + " is unknown");
    }
    return ApiKeys.forId(id);
  }

  short replyVersion() {
    return message.version();
  }

  boolean expectsReply() {
    return !(message.data() instanceof ProduceRequestData produce && produce.acks() == 0);
  }

  /** This API's way of reporting a failure of the whole request; null if it gets no reply. */
  @Nullable ApiMessage errorReply(Throwable failure) {
    return expectsReply() ? message.getErrorResponse(failure).data() : null;
  }
}
