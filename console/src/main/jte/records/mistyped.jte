@import io.penstock.console.records.RecordsPage
@param RecordsPage.Mistyped form
@template.records.form(topic = form.topic(), typed = form.typed())
