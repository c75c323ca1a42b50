@import io.penstock.console.page.Url
@param String label
@param Url url
@param boolean current
<%-- Inside a nav of the class "tabs". --%>
<a href="${url}" aria-current="${current ? "page" : null}">${label}</a>
