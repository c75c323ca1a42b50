package io.penstock.console.server;

import io.penstock.console.page.Account;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One browser's session.
 *
 * @param user null if the token let it in
 * @param uid the user of this machine who gave the token, if that is known
 * @param notice what its next page says of the last change
 */
record Visit(
    Account account, @Nullable String user, long uid, AtomicReference<@Nullable String> notice) {
  Visit(Account account, @Nullable String user) {
    this(account, user, SocketOwner.UNKNOWN, new AtomicReference<@Nullable String>());
  }

  static Visit byToken(Account account, long uid) {
    return new Visit(account, null, uid, new AtomicReference<@Nullable String>());
  }

  /** A user's account is their own. The token's is shared, and stays open. */
  void end() {
    if (user != null) {
      account.close();
    }
  }
}
