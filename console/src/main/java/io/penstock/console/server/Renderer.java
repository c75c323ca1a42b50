package io.penstock.console.server;

import gg.jte.Content;
import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import io.penstock.console.page.Trouble;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Turns a reply into HTTP. A page is rendered whole first, so that a failure can replace it. */
public final class Renderer {
  private static final TemplateEngine TEMPLATES =
      TemplateEngine.createPrecompiled(
          null, ContentType.Html, Renderer.class.getClassLoader(), "io.penstock.console.templates");

  /** What frame/layout.jte puts around a page. A stranger sees no navigation. */
  public record Surround(
      String title,
      Url location,
      boolean admitted,
      @Nullable String user,
      @Nullable String notice,
      @Nullable Trouble trouble,
      Content body) {}

  private Renderer() {}

  static void send(Exchange exchange, Visit visit, WebReply reply) throws IOException {
    switch (reply) {
      case WebReply.Page page -> page(exchange, visit, page);
      case WebReply.Redirect redirect -> {
        if (redirect.notice() != null) {
          visit.notice().set(redirect.notice());
        }
        exchange.redirect(redirect.target());
      }
      case WebReply.Download download -> {
        String name = download.fileName().replaceAll("[^A-Za-z0-9._-]", "_");
        exchange.set("Content-Disposition", "attachment; filename=\"" + name + "\"");
        try {
          exchange.send(200, "application/octet-stream", download.bytes());
        } finally {
          download.ended().run();
        }
      }
    }
  }

  static void refuse(Exchange exchange, Trouble trouble) throws IOException {
    trouble(exchange, null, trouble);
  }

  static void trouble(Exchange exchange, @Nullable Visit visit, Trouble trouble)
      throws IOException {
    // Asking again would send a GET to the address of a change.
    page(
        exchange,
        visit,
        trouble.passes() && !exchange.isPost()
            ? WebReply.retry(trouble)
            : new WebReply.Page(
                trouble.status(), trouble.title(), "frame/trouble.jte", trouble, null));
  }

  static void page(Exchange exchange, @Nullable Visit visit, WebReply.Page page)
      throws IOException {
    var surround =
        new Surround(
            page.title(),
            exchange.location(),
            visit != null,
            visit == null ? null : visit.user(),
            visit == null || exchange.isRefresh() ? null : visit.notice().getAndSet(null),
            page.trouble(),
            output -> TEMPLATES.render(page.template(), page.model(), output));
    StringOutput html = new StringOutput();
    TEMPLATES.render("frame/layout.jte", surround, html);
    exchange.send(
        page.status(),
        "text/html; charset=utf-8",
        html.toString().getBytes(StandardCharsets.UTF_8));
  }
}
