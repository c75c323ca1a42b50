@import io.penstock.console.page.Url
@import io.penstock.console.topics.TopicSettingsPage
@import io.penstock.operations.topic.SettingInForce
@param TopicSettingsPage page
@template.topics.head(topic = page.topic(), tab = "settings")
<div class="settings">
@template.parts.listing(listing = page.settings(), live = 5, rows = @`
  @for(var setting : page.settings().rows())
    <tr>
      <th scope="row"><a href="${Url.of("topics", page.topic(), "settings", setting.key())}">${setting.key()}</a></th>
      <td title="${setting.value()}">${TopicSettingsPage.words(setting.key(), setting.value())}</td>
      <td>@template.parts.badge(text = TopicSettingsPage.source(setting), tone = setting.source() == SettingInForce.Source.TOPIC ? "accent" : "")</td>
      <td class="wrap muted">${setting.meaning()}</td>
    </tr>
  @endfor
`)
</div>
