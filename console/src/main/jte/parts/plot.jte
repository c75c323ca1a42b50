@import io.penstock.console.page.Plot
@param Plot plot
@param String meaning
<%-- It refreshes itself, so it stands outside any other live element. --%>
<figure id="${plot.id()}" class="card plot" data-live="2" data-plot="${plot.json()}">
  <figcaption><span>${plot.title()}</span> <strong class="latest">${plot.latest()}</strong></figcaption>
  <div class="canvas" role="img" aria-label="${plot.title()} over time"></div>
  <small>${meaning}</small>
</figure>
