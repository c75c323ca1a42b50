package io.penstock.broker.security;

import io.penstock.broker.config.Setting;
import java.net.URI;
import java.util.List;
import java.util.Optional;

/** Kafka's settings for OAUTHBEARER. Each may follow {@code listener.name.NAME.oauthbearer.}. */
public final class OAuthSettings {
  private static final long DAY_MS = 86_400_000;

  public static final Setting<Optional<URI>> KEYS_URL =
      Setting.optional(
          "sasl.oauthbearer.jwks.endpoint.url",
          OAuthSettings::parseUrl,
          "The `https:`, `http:` or `file:` URL of the keys that sign tokens.");

  public static final Setting<Long> KEYS_REFRESH_MS =
      Setting.ofLong(
          "sasl.oauthbearer.jwks.endpoint.refresh.ms",
          3_600_000,
          1,
          365 * DAY_MS,
          "How often the keys are read again.");

  public static final Setting<Long> KEYS_BACKOFF_MS =
      Setting.ofLong(
          "sasl.oauthbearer.jwks.endpoint.retry.backoff.ms",
          100,
          1,
          DAY_MS,
          "The pause after a failure to read them. It doubles with each.");

  public static final Setting<Long> KEYS_BACKOFF_MAX_MS =
      Setting.ofLong(
          "sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms",
          10_000,
          1,
          DAY_MS,
          "The longest such pause.");

  public static final Setting<String> ISSUER =
      Setting.ofText("sasl.oauthbearer.expected.issuer", "", "What a token's `iss` must be.");

  public static final Setting<List<String>> AUDIENCES =
      Setting.ofList(
          "sasl.oauthbearer.expected.audience",
          "",
          text -> text,
          "A token's `aud` must name one of these.");

  public static final Setting<Boolean> ANY_ISSUER =
      Setting.ofBoolean(
          "sasl.oauthbearer.allow.unverified.issuer",
          false,
          "Whether the expected issuer may be left unset, which admits any.");

  public static final Setting<Boolean> ANY_AUDIENCE =
      Setting.ofBoolean(
          "sasl.oauthbearer.allow.unverified.audience",
          false,
          "Whether the expected audience may be left unset, which admits any.");

  public static final Setting<Integer> CLOCK_SKEW_SECONDS =
      Setting.ofInt(
          "sasl.oauthbearer.clock.skew.seconds",
          30,
          0,
          86_400,
          "How long before its `nbf` a token is accepted. None is accepted after its `exp`.");

  public static final Setting<String> SUBJECT_CLAIM =
      Setting.ofText("sasl.oauthbearer.sub.claim.name", "sub", "The claim that names the user.");

  public static final Setting<String> TOKEN_URL =
      Setting.ofText(
          "sasl.oauthbearer.token.endpoint.url",
          "",
          "Where followers get their tokens, if they log in by OAUTHBEARER.");

  /** What else a follower's login takes. */
  public static final List<Setting<String>> TOKEN_REQUEST =
      List.of(
          Setting.ofText(
              "sasl.oauthbearer.client.credentials.client.id", "", "Their client id there."),
          Setting.ofText("sasl.oauthbearer.client.credentials.client.secret", "", "Their secret.")
              .secret(),
          Setting.ofText("sasl.oauthbearer.scope", "", "The scope that they ask for."));

  private OAuthSettings() {}

  private static URI parseUrl(String text) {
    URI url = URI.create(text);
    boolean valid =
        switch (String.valueOf(url.getScheme())) {
          case "https", "http" -> url.getHost() != null;
          case "file" -> !url.isOpaque() && url.getAuthority() == null;
          default -> false;
        };
    if (!valid) {
      throw new IllegalArgumentException("expected https://HOST/PATH or file:/PATH");
    }
    return url;
  }
}
