package io.penstock.console.page;

import org.jspecify.annotations.Nullable;

/** What a page answers. A template is named by its path in src/main/jte, and has one parameter. */
public sealed interface WebReply {
  /** A template inside the layout. */
  static Page page(String title, String template, Object model) {
    return new Page(200, title, template, model, null);
  }

  /** Asks before something is destroyed. */
  static Page confirm(Confirmation question) {
    return page(question.title(), "frame/confirm.jte", question);
  }

  /** Says why there is nothing to show yet, and loads the page once there is. */
  static Page retry(Trouble why) {
    return new Page(why.status(), why.title(), "frame/retry.jte", why, null);
  }

  static WebReply redirect(Url target) {
    return new Redirect(target, null);
  }

  /** Ends a change: the next page says once what was done. */
  static WebReply done(String notice, Url target) {
    return new Redirect(target, notice);
  }

  /** Bytes that a browser saves and never shows. {@code ended} runs whether or not they arrive. */
  static WebReply download(String fileName, byte[] bytes, Runnable ended) {
    return new Download(fileName, bytes, ended);
  }

  record Page(int status, String title, String template, Object model, @Nullable Trouble trouble)
      implements WebReply {
    /** The same page under what went wrong, as for a form that keeps what was typed. */
    public Page failed(Throwable failure) {
      Trouble found = Trouble.of(failure);
      return new Page(found.status(), title, template, model, found);
    }
  }

  record Redirect(Url target, @Nullable String notice) implements WebReply {}

  @SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
  record Download(String fileName, byte[] bytes, Runnable ended) implements WebReply {}
}
