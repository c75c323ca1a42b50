package io.penstock.broker.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.link.network.TokenLogin;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.security.sasl.SaslException;
import javax.security.sasl.SaslServer;
import org.jspecify.annotations.Nullable;

/**
 * The server's side of one OAUTHBEARER login (RFC 7628). Kafka's own parser recurses for each field
 * of a message, so a stranger could overflow the network thread's stack.
 */
final class TokenExchange implements SaslServer {
  /** All that a client is told of a refused token, in Kafka's words. */
  static final String REFUSAL = "{\"status\":\"invalid_token\"}";

  /** A connection that is logged in may send far more than one that is not. */
  private static final int MAX_MESSAGE_BYTES = 64 << 10;

  private static final Pattern HEADER = Pattern.compile("[ny],(?:a=([^,\\x01]*+))?,\\x01");
  private static final Pattern TOKEN =
      Pattern.compile("\\x01auth=(?i:bearer) ++([\\w.~+/=-]++)\\x01");

  /** Extensions are passed over, as by Kafka's validator. */
  private record Message(@Nullable String actingAs, String token) {}

  private final Tokens tokens;
  private Tokens.@Nullable Bearer bearer;
  private @Nullable SaslException refusal;

  TokenExchange(Tokens tokens) {
    this.tokens = tokens;
  }

  CompletableFuture<?> prepareFor(byte[] response) {
    Message message = refusal == null ? parse(response) : null;
    return message == null
        ? CompletableFuture.completedFuture(true)
        : tokens.prepareFor(message.token());
  }

  /** A refusal is a challenge, and the login fails when the client has answered it. */
  @Override
  public byte[] evaluateResponse(byte[] response) throws SaslException {
    if (refusal != null) {
      throw refusal;
    }
    Message message = parse(response);
    if (message == null) {
      throw new SaslException("it sent no OAUTHBEARER message of at most 64 KiB");
    }
    try {
      Tokens.Bearer verified = tokens.verify(message.token());
      if (message.actingAs() != null && !message.actingAs().equals(verified.user())) {
        throw new SaslException("it asked to act as another user than its OAuth token names");
      }
      bearer = verified;
      return new byte[0];
    } catch (SaslException e) {
      refusal = e;
      return REFUSAL.getBytes(UTF_8);
    }
  }

  private static @Nullable Message parse(byte[] response) {
    if (response.length > MAX_MESSAGE_BYTES) {
      return null;
    }
    String text = new String(response, UTF_8);
    Matcher header = HEADER.matcher(text);
    Matcher token = TOKEN.matcher(text);
    if (!header.lookingAt() || !token.find()) {
      return null;
    }
    String name = header.group(1);
    return new Message(
        name == null ? null : name.replace("=2C", ",").replace("=3D", "="), token.group(1));
  }

  Tokens.Bearer bearer() {
    if (bearer == null) {
      throw new IllegalStateException("The login is not complete");
    }
    return bearer;
  }

  @Override
  public String getMechanismName() {
    return TokenLogin.MECHANISM;
  }

  @Override
  public boolean isComplete() {
    return bearer != null;
  }

  @Override
  public String getAuthorizationID() {
    return bearer().user();
  }

  @Override
  public byte[] unwrap(byte[] incoming, int offset, int length) {
    throw new IllegalStateException("OAUTHBEARER has no security layer");
  }

  @Override
  public byte[] wrap(byte[] outgoing, int offset, int length) {
    throw new IllegalStateException("OAUTHBEARER has no security layer");
  }

  @Override
  public @Nullable Object getNegotiatedProperty(String name) {
    return null;
  }

  @Override
  public void dispose() {}
}
