// Goes on with a search, or follows a topic: fetches the page that #progress names, and adds its rows.
// The console does nothing between two requests, so to stop asking is to stop the work.
'use strict';

(() => {
  const BEAT_MS = 1000;
  const MAX_FOLLOWED_ROWS = 200;
  const byId = id => document.getElementById(id);
  const [records, halt, hitch] = ['records', 'halt', 'hitch'].map(byId);
  const rows = records.querySelector('tbody');
  const follows = records.hasAttribute('data-follow');
  let running = null;

  async function run() {
    const {signal} = running = new AbortController();
    records.classList.add('busy');
    while (!signal.aborted && byId('progress').dataset.next) {
      halt.hidden = false;
      if (follows) await new Promise(resolve => setTimeout(resolve, BEAT_MS));
      if (follows && document.hidden) continue;
      const trouble = await extend(signal);
      if (signal.aborted) return;
      hitch.hidden = !trouble;
      hitch.textContent = trouble?.words ?? '';
      if (trouble && !(follows && trouble.passes)) break;
    }
    if (!signal.aborted) stop();
  }

  async function extend(signal) {
    let response, fresh;
    try {
      response = await fetch(byId('progress').dataset.next, {headers: {'Penstock-Refresh': '1'}, signal});
      fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
    } catch {
      return {words: 'The console does not answer. Is it still running?', passes: true};
    }
    if (!fresh.getElementById('progress')) {
      const words = fresh.querySelector('main [role=alert]')?.textContent.trim();
      return {words: words ?? `The console answered ${response.status}.`, passes: response.status === 503};
    }
    const found = fresh.querySelectorAll('#records tbody tr');
    if (follows) rows.prepend(...found);
    else rows.append(...found);
    while (rows.children.length > MAX_FOLLOWED_ROWS) rows.lastElementChild.remove();
    for (const id of ['progress', 'nothing', 'onward']) byId(id)?.replaceWith(fresh.getElementById(id));
  }

  function stop() {
    running.abort();
    running = null;
    records.classList.remove('busy');
    if (follows) halt.textContent = 'Resume';
    else halt.hidden = true;
  }

  halt.addEventListener('click', () => {
    if (running) return stop();
    halt.textContent = 'Pause';
    run();
  });
  run();
})();
