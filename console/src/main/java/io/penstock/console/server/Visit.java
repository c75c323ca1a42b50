package io.penstock.console.server;

import io.penstock.console.page.Account;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One browser's session.
 *
 * @param user null if the token let it in
 * @param notice what its next page says of the last change
 */
record Visit(Account account, @Nullable String user, AtomicReference<@Nullable String> notice) {
  Visit(Account account, @Nullable String user) {
    this(account, user, new AtomicReference<@Nullable String>());
  }

  /** A user's account is their own. The token's is shared, and stays open. */
  void end() {
    if (user != null) {
      account.close();
    }
  }
}
