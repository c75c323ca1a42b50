@import io.penstock.console.page.Parameters
@param Parameters form
@param String name
@param String label
@param String value = "on"
<div><label><input type="checkbox" name="${name}" value="${value}" checked="${form.all(name).contains(value)}"> ${label}</label></div>
