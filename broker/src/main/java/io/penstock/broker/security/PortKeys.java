package io.penstock.broker.security;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/**
 * The metadata port's key, which can change under the one TLS context that Ratis builds.
 *
 * <p>A handshake asks for an alias, its chain and its key in three calls. So an alias names its
 * generation, and the one before is kept. Issuers are ignored, since a peer may go on naming those
 * that it trusted when it started.
 */
final class PortKeys extends X509ExtendedKeyManager {
  private record Generation(
      long number, X509ExtendedKeyManager keys, X509ExtendedKeyManager previous) {}

  private volatile Generation current;

  PortKeys(X509ExtendedKeyManager keys) {
    current = new Generation(0, keys, keys);
  }

  /** One thread at a time. */
  void use(X509ExtendedKeyManager next) {
    Generation old = current;
    current = new Generation(old.number() + 1, next, old.keys());
  }

  @Override
  public @Nullable String chooseEngineClientAlias(
      String[] types, Principal[] issuers, SSLEngine engine) {
    return choose(keys -> keys.chooseEngineClientAlias(types, null, engine));
  }

  @Override
  public @Nullable String chooseEngineServerAlias(
      String type, Principal[] issuers, SSLEngine engine) {
    return choose(keys -> keys.chooseEngineServerAlias(type, null, engine));
  }

  @Override
  public @Nullable String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
    return choose(keys -> keys.chooseClientAlias(types, null, socket));
  }

  @Override
  public @Nullable String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
    return choose(keys -> keys.chooseServerAlias(type, null, socket));
  }

  @Override
  public String[] getClientAliases(String type, Principal[] issuers) {
    return asArray(choose(keys -> keys.chooseClientAlias(new String[] {type}, null, null)));
  }

  @Override
  public String[] getServerAliases(String type, Principal[] issuers) {
    return asArray(choose(keys -> keys.chooseServerAlias(type, null, null)));
  }

  @Override
  public X509Certificate @Nullable [] getCertificateChain(String alias) {
    return keysOf(alias).getCertificateChain(withinGeneration(alias));
  }

  @Override
  public @Nullable PrivateKey getPrivateKey(String alias) {
    return keysOf(alias).getPrivateKey(withinGeneration(alias));
  }

  private @Nullable String choose(Function<X509ExtendedKeyManager, @Nullable String> choice) {
    Generation now = current;
    String alias = choice.apply(now.keys());
    return alias == null ? null : now.number() + ":" + alias;
  }

  private X509ExtendedKeyManager keysOf(String alias) {
    Generation now = current;
    return alias.startsWith(now.number() + ":") ? now.keys() : now.previous();
  }

  private static String withinGeneration(String alias) {
    return alias.substring(alias.indexOf(':') + 1);
  }

  private static String[] asArray(@Nullable String alias) {
    return alias == null ? new String[0] : new String[] {alias};
  }
}
