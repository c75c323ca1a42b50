package io.penstock.link.wire;

import static java.util.Objects.requireNonNullElse;

import io.penstock.protocol.control.ControlCodec;
import io.penstock.protocol.control.PassedOver;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.common.Node;

/** The requests that start a connection or a producer. */
public final class SessionApis {
  public static final int SASL_HANDSHAKE = 17;
  public static final int API_VERSIONS = 18;
  public static final int SASL_AUTHENTICATE = 36;
  private static final int FIND_COORDINATOR = 10;
  static final int INIT_PRODUCER_ID = 22;
  private static final int FINALIZED_FEATURES_TAG = 2;
  private static final int EXPLANATION_TAG = 32_000;

  /** How this client names itself to a broker. */
  public static final String SOFTWARE_NAME = "penstock-java";

  /** A producer's identity. */
  public record ProducerId(long id, short epoch) {}

  /** The broker's part of a SASL exchange. A lifetime of 0 has no end. */
  public record SaslChallenge(ByteBuffer token, long sessionLifetimeMs) {}

  private SessionApis() {}

  /** ApiVersions v3. Yields whether the reply carries a tagged field. */
  public static Call<Boolean> apiVersions(String softwareVersion, int tag) {
    return apiVersions(introduction(softwareVersion).end(), in -> in.endAndFind(tag));
  }

  /**
   * ApiVersions v3, which tells the broker why this connection is not on a faster transport. Any
   * broker skips a tag that it does not know, where an unknown request would end the connection.
   */
  public static Call<Boolean> explain(List<PassedOver> passedOver) {
    byte[] field = ControlCodec.encode(new ControlCodec.Explanation(passedOver));
    return apiVersions(introduction(softwareVersion()).end(EXPLANATION_TAG, field), in -> true);
  }

  /** ApiVersions v3. Yields the level that the cluster has finalized for a feature, or 0. */
  public static Call<Integer> featureLevel(String feature) {
    return apiVersions(
        introduction(softwareVersion()).end(),
        in -> {
          Map<String, Integer> levels = new HashMap<>();
          WireReader features = in.endAndRead(FINALIZED_FEATURES_TAG);
          if (features != null) {
            features.forEach(
                () -> {
                  levels.put(features.string(), (int) features.int16());
                  features.int16(); // the lowest level
                  features.end();
                });
          }
          return levels.getOrDefault(feature, 0);
        });
  }

  /** How this client names its version to a broker. */
  public static String softwareVersion() {
    return requireNonNullElse(SessionApis.class.getPackage().getImplementationVersion(), "unknown");
  }

  private static WireWriter introduction(String softwareVersion) {
    return new WireWriter().string(SOFTWARE_NAME).string(softwareVersion);
  }

  private static <R> Call<R> apiVersions(WireWriter out, Function<WireReader, R> ofTags) {
    return new Call<>(
        API_VERSIONS,
        3,
        out.finish(),
        in -> {
          check(in.int16(), "The broker is too old: this client needs Penstock or Kafka 3.5");
          in.forEach(
              () -> {
                in.int16(); // key
                in.int32(); // oldest and newest version
                in.end();
              });
          in.int32(); // throttle time
          return ofTags.apply(in);
        });
  }

  /** SaslHandshake v1. Yields the mechanisms that the broker offers. */
  public static Call<List<String>> saslHandshake(String mechanism) {
    return new Call<>(
        SASL_HANDSHAKE,
        1,
        new WireWriter().legacyString(mechanism).finish(),
        in -> {
          short error = in.int16();
          List<String> offered = new ArrayList<>();
          for (int left = in.int32(); left > 0; left--) {
            offered.add(in.legacyString());
          }
          check(error, "The broker refused SASL mechanism " + mechanism + "; it offers " + offered);
          return offered;
        });
  }

  /** SaslAuthenticate v2. */
  public static Call<SaslChallenge> saslAuthenticate(byte[] token) {
    return new Call<>(
        SASL_AUTHENTICATE,
        2,
        new WireWriter().bytes(token).end().finish(),
        in -> {
          check(in.int16(), in.string());
          return new SaslChallenge(in.bytes(), in.int64());
        });
  }

  /** InitProducerId v4, for a producer that is idempotent but not transactional. */
  public static Call<ProducerId> initProducerId() {
    WireWriter out = new WireWriter().string(null).int32(Integer.MAX_VALUE);
    out.int64(-1).int16(-1).end(); // no earlier id and epoch
    return new Call<>(
        INIT_PRODUCER_ID,
        4,
        out.finish(),
        in -> {
          in.int32(); // throttle time
          check(in.int16(), "The broker gave this producer no id");
          return new ProducerId(in.int64(), in.int16());
        });
  }

  /** FindCoordinator v3, for a group. */
  public static Call<Node> findCoordinator(String group) {
    return findCoordinator(0, "group", group);
  }

  /** FindCoordinator v3, for a transactional id. */
  public static Call<Node> findTransactionCoordinator(String transactionalId) {
    return findCoordinator(1, "transactional id", transactionalId);
  }

  private static Call<Node> findCoordinator(int keyType, String kind, String key) {
    return new Call<>(
        FIND_COORDINATOR,
        3,
        new WireWriter().string(key).int8(keyType).end().finish(),
        in -> {
          in.int32(); // throttle time
          check(in.int16(), "No coordinator for " + kind + " " + key + ": " + in.string());
          return new Node(in.int32(), in.string(), in.int32());
        });
  }

  private static void check(short error, String message) {
    if (error != ErrorCodes.NONE) {
      throw ErrorCodes.toException(error, message);
    }
  }
}
