@import gg.jte.Content
@import io.penstock.console.page.Listing
@param Listing<?> listing
@param Content rows
@param Integer live = null
@param Content advice = null
<%-- live: seconds between refreshes. advice: what to do if there are no rows. --%>
@if(listing.isSearchable())
  <form class="toolbar" role="search" action="${listing.unsearched().path()}">
    @for(var kept : listing.unsearched().query().entrySet())
      <input type="hidden" name="${kept.getKey()}" value="${kept.getValue()}">
    @endfor
    <input type="search" name="${listing.name("q")}" value="${listing.search()}" placeholder="Search ${listing.noun()}s"
           aria-label="Search ${listing.noun()}s" autocomplete="off" autocapitalize="off" spellcheck="false">
    <button>Search</button>
  </form>
@endif
<div id="${listing.name("listing")}" data-live="${live}">
  @if(!listing.rows().isEmpty())
    <div class="table" tabindex="0" role="region" aria-label="${listing.noun()}s">
      <table>
        <thead>
        <tr>
          @for(var heading : listing.headings())
            <th scope="col" class="${heading.numeric() ? "number" : null}" aria-sort="${heading.order()}">
              @if(heading.link() != null)<a href="${heading.link()}">${heading.label()}</a>@else${heading.label()}@endif
            </th>
          @endfor
        </tr>
        </thead>
        <tbody>${rows}</tbody>
      </table>
    </div>
    <div class="pager">
      <span class="muted">${listing.extent()}</span>
      @if(listing.previous() != null)
        <a class="button" rel="prev" href="${listing.previous()}">Previous</a>
      @endif
      @if(listing.next() != null)
        <a class="button" rel="next" href="${listing.next()}">Next</a>
      @endif
    </div>
  @elseif(listing.search().isEmpty())
    @template.parts.empty(title = "No " + listing.noun() + "s", advice = advice)
  @else
    @template.parts.empty(title = "No " + listing.noun() + " matches “" + listing.search() + "”", advice = @`<a href="${listing.unsearched()}">Show all</a>`)
  @endif
</div>
