package io.penstock.broker.security;

import io.penstock.broker.metadata.ScramCredential;
import java.security.InvalidKeyException;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.function.Function;
import javax.security.sasl.SaslException;
import javax.security.sasl.SaslServer;
import org.apache.kafka.common.security.scram.internals.ScramFormatter;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ClientFinalMessage;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ClientFirstMessage;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ServerFinalMessage;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ServerFirstMessage;
import org.jspecify.annotations.Nullable;

/**
 * The server's side of one SCRAM login (RFC 5802), on Kafka's parsers and arithmetic. Kafka's own
 * server can't be used: it refuses librdkafka before 2.6.1, and with it Debian 12's kcat.
 */
final class ScramExchange implements SaslServer {
  private record Challenge(
      String user,
      ScramCredential credential,
      ClientFirstMessage opening,
      ServerFirstMessage sent) {}

  private final String mechanism;
  private final ScramFormatter formatter;
  private final Function<String, @Nullable ScramCredential> credentials;
  private @Nullable Challenge challenge;
  private @Nullable String authenticated;

  ScramExchange(
      String mechanism,
      ScramFormatter formatter,
      Function<String, @Nullable ScramCredential> credentials) {
    this.mechanism = mechanism;
    this.formatter = formatter;
    this.credentials = credentials;
  }

  @Override
  public byte[] evaluateResponse(byte[] response) throws SaslException {
    Challenge open = challenge;
    // A challenge can be answered once.
    challenge = null;
    if (open == null) {
      challenge = challenge(new ClientFirstMessage(response));
      return challenge.sent().toBytes();
    }
    try {
      byte[] signature = verify(open, new ClientFinalMessage(response));
      authenticated = open.user();
      return new ServerFinalMessage(null, signature).toBytes();
    } catch (InvalidKeyException e) {
      throw new SaslException("The stored credential is unusable", e);
    }
  }

  private Challenge challenge(ClientFirstMessage opening) throws SaslException {
    String user = ScramFormatter.username(opening.saslName());
    String actingAs = opening.authorizationId();
    if (!actingAs.isEmpty() && !actingAs.equals(user)) {
      throw new SaslException("A user may not act as another");
    }
    ScramCredential credential = credentials.apply(user);
    if (credential == null || opening.extensions().tokenAuthenticated()) {
      throw new SaslException("No such user");
    }
    var sent =
        new ServerFirstMessage(
            opening.nonce(),
            formatter.secureRandomString(),
            decode(credential.salt()),
            credential.iterations());
    return new Challenge(user, credential, opening, sent);
  }

  /** Returns the signature by which the client can tell that we know its credential. */
  private byte[] verify(Challenge open, ClientFinalMessage answer)
      throws SaslException, InvalidKeyException {
    // Old librdkafka puts its own nonce in front a second time. That allows no replay: the proof
    // still signs the nonce that we have just made.
    String nonce = open.sent().nonce();
    if (!answer.nonce().equals(nonce) && !answer.nonce().equals(open.opening().nonce() + nonce)) {
      throw new SaslException("Wrong nonce");
    }
    byte[] storedKey = decode(open.credential().storedKey());
    byte[] signature = formatter.clientSignature(storedKey, open.opening(), open.sent(), answer);
    if (answer.proof().length != signature.length
        || !MessageDigest.isEqual(formatter.storedKey(signature, answer.proof()), storedKey)) {
      throw new SaslException("Wrong proof");
    }
    return formatter.serverSignature(
        decode(open.credential().serverKey()), open.opening(), open.sent(), answer);
  }

  private static byte[] decode(String base64) {
    return Base64.getDecoder().decode(base64);
  }

  @Override
  public String getMechanismName() {
    return mechanism;
  }

  @Override
  public boolean isComplete() {
    return authenticated != null;
  }

  @Override
  public String getAuthorizationID() {
    if (authenticated == null) {
      throw new IllegalStateException("The login is not complete");
    }
    return authenticated;
  }

  @Override
  public byte[] unwrap(byte[] incoming, int offset, int length) {
    throw new IllegalStateException("SCRAM has no security layer");
  }

  @Override
  public byte[] wrap(byte[] outgoing, int offset, int length) {
    throw new IllegalStateException("SCRAM has no security layer");
  }

  @Override
  public @Nullable Object getNegotiatedProperty(String name) {
    return null;
  }

  @Override
  public void dispose() {}
}
