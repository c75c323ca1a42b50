@param String text
@param String tone = ""
<%-- The tones are good, warn, bad and accent. --%>
<span class="badge ${tone}">${text}</span>
