@import io.penstock.console.page.Section
@import io.penstock.console.server.Renderer
@param Renderer.Surround page
<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${page.title()} · Penstock</title>
  <link rel="icon" href="/assets/icon.svg">
  <link rel="stylesheet" href="/assets/uplot.css">
  <link rel="stylesheet" href="/assets/console.css">
  <script defer src="/assets/uplot.js"></script>
  <script defer src="/assets/console.js"></script>
</head>
<body>
<a class="skip" href="#main">Skip to the content</a>
<header class="top">
  <a class="brand" href="/"><img src="/assets/icon.svg" alt="" width="24" height="24">Penstock</a>
  @if(page.admitted())
    <nav aria-label="Sections">
      @for(Section section : Section.values())
        <a href="${section.url()}" aria-current="${section.holds(page.location()) ? "page" : null}">${section.label()}</a>
      @endfor
    </nav>
    <div class="session">
      <button id="pause" class="quiet" type="button" hidden>Pause updates</button>
      @if(page.user() != null)
        <form method="post" action="/logout"><bdi>${page.user()}</bdi> <button class="quiet">Log out</button></form>
      @endif
    </div>
  @endif
</header>
<div id="stale" class="notice warn" role="status" hidden></div>
<main id="main" tabindex="-1">
  @if(page.notice() != null)
    <p class="notice good" role="status">${page.notice()}</p>
  @endif
  @if(page.trouble() != null)
    @template.parts.trouble(trouble = page.trouble())
  @endif
  ${page.body()}
</main>
</body>
</html>
