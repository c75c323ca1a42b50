// Keeps pages live and draws their plots. Everything else works without a script.
//
//   id + data-live="SECONDS"  the element is replaced by its twin in a fresh copy of the page
//   data-plot="JSON"          a plot, from parts/plot.jte
'use strict';

(() => {
  const FOCUSABLE = 'a[href], button, summary, [tabindex]';
  const ANSWER_WAIT_MS = 30_000;
  const pause = document.getElementById('pause');
  const plots = new Map();
  let paused = false;
  let staleSince = null;

  const live = () => [...document.querySelectorAll('[data-live]')];
  const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

  // One request at a time, so that a slow cluster is never asked faster than it answers.
  async function follow() {
    while (live().length > 0) {
      await sleep(1000 * Math.min(...live().map(element => Number(element.dataset.live))));
      if (!paused && !document.hidden) await refresh();
    }
  }

  async function refresh() {
    let response, fresh;
    try {
      const signal = AbortSignal.timeout(ANSWER_WAIT_MS);
      response = await fetch(location.href, {headers: {'Penstock-Refresh': '1'}, signal});
      fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
    } catch {
      return report('The console does not answer. Is it still running?');
    }
    if (document.getElementById('retry')) {
      report(null);
      return retry(fresh);
    }
    if (!response.ok) {
      const words = [...fresh.querySelectorAll('[role=alert] > *')].map(e => e.textContent.trim());
      return report(words.join('. ') || `The console answered ${response.status}.`);
    }
    report(null);
    if (paused) return;
    for (const element of live()) {
      const twin = fresh.getElementById(element.id);
      if (twin && element.isConnected) replace(element, twin);
    }
  }

  // A page that has nothing to show yet gives the latest reason, until any other answer comes.
  function retry(fresh) {
    if (!fresh.getElementById('retry')) return location.reload();
    const [shown, latest] = [document, fresh].map(page => page.querySelector('main [role=alert]'));
    if (shown.innerHTML !== latest.innerHTML) shown.replaceChildren(...latest.childNodes);
  }

  // What can't be refreshed stays, dimmed, under the reason.
  function report(reason) {
    staleSince = reason ? staleSince ?? new Date().toLocaleTimeString() : null;
    live().forEach(element => element.classList.toggle('stale', Boolean(reason)));
    const banner = document.getElementById('stale');
    const text = reason ? `${reason} Not updated since ${staleSince}.` : '';
    if (banner.textContent !== text) banner.textContent = text;
    banner.hidden = !reason;
  }

  // Leaves the reader's focus, selection, scrolling and open details where they were.
  function replace(element, twin) {
    if (twin.dataset.plot) {
      element.dataset.plot = twin.dataset.plot;
      element.querySelector('.latest').textContent = twin.querySelector('.latest').textContent;
      return draw(element);
    }
    const selection = getSelection();
    const focused = element.contains(document.activeElement) ? document.activeElement : null;
    const inUse = element.matches(':active') || focused?.matches('input, select, textarea')
      || (!selection.isCollapsed && element.contains(selection.anchorNode));
    const all = selector => [...element.querySelectorAll(selector)];
    const open = all('details').map(details => details.open);
    twin.querySelectorAll('details').forEach((details, i) => details.open = open[i] ?? details.open);
    if (inUse) return;
    if (twin.dataset.live) element.dataset.live = twin.dataset.live;
    else delete element.dataset.live;
    element.className = twin.className;
    if (element.innerHTML === twin.innerHTML) return;
    const place = all(FOCUSABLE).indexOf(focused);
    const scrolls = all('.table').map(table => table.scrollLeft);
    element.replaceChildren(...twin.childNodes);
    all('.table').forEach((table, i) => table.scrollLeft = scrolls[i] ?? 0);
    all('[data-plot]').forEach(draw);
    if (focused) {
      // Rows move, and Enter must never follow another row's link than the one that was chosen.
      const same = e => e.tagName === focused.tagName && e.href === focused.href;
      const candidates = [all(FOCUSABLE)[place], ...all(FOCUSABLE)];
      candidates.find(e => e && same(e))?.focus({preventScroll: true});
    }
  }

  function amount(value, unit, short) {
    if (unit.startsWith('B')) {
      const power = Math.min(4, Math.max(0, Math.floor(Math.log2(value || 1) / 10)));
      return `${+(value / 1024 ** power).toFixed(1)} ${['', 'Ki', 'Mi', 'Gi', 'Ti'][power]}${unit}`;
    }
    const digits = short ? {notation: 'compact', maximumSignificantDigits: 3} : {maximumFractionDigits: unit === 'ms' ? 2 : 0};
    return `${value.toLocaleString('en', digits)}${short ? unit.replace(/^records/, '').replace(/^ms/, ' ms') : ' ' + unit}`;
  }

  function draw(figure) {
    const {unit, names, data} = JSON.parse(figure.dataset.plot);
    const canvas = figure.querySelector('.canvas');
    const style = name => getComputedStyle(figure).getPropertyValue(name).trim();
    const shape = JSON.stringify([names, style('--series'), canvas.clientWidth]);
    const drawn = plots.get(figure.id);
    if (drawn?.shape === shape && canvas.contains(drawn.plot.root)) return drawn.plot.setData(data);
    drawn?.plot.destroy();

    const colours = style('--series').split(/\s+/);
    const axis = {stroke: style('--muted'), font: `11px ${style('font-family')}`, ticks: {show: false}};
    const clock = seconds => new Date(1000 * seconds).toLocaleTimeString('en-GB');
    const binary = Array.from({length: 50}, (_, power) => 2 ** power);
    const whole = Array.from({length: 45}, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));
    const plot = new uPlot({
      width: canvas.clientWidth,
      height: 150,
      padding: [8, 24, 0, 0],
      cursor: {y: false, drag: {x: false}},
      scales: {
        // Not the range that uPlot offers, which is days wide around a single point.
        x: {range: ({data: [times]}) => times.length === 0 ? [null, null] : [Math.min(times[0], times.at(-1) - 30), times.at(-1)]},
        y: {range: (_, low, high) => [0, Math.max(unit === 'ms' ? 0.1 : 1, 1.15 * (high ?? 0))]},
      },
      axes: [
        {...axis, size: 24, space: 80, grid: {show: false}, values: (_, times) => times.map(clock)},
        {
          ...axis, size: unit.startsWith('B') ? 68 : 52, space: 28, grid: {stroke: style('--line'), width: 1},
          incrs: unit.startsWith('B') ? binary : unit === 'ms' ? undefined : whole,
          values: (_, values) => values.map(value => amount(value, unit, true)),
        },
      ],
      series: [{}, ...names.map((label, i) => ({
        label,
        stroke: colours[i % colours.length],
        fill: names.length === 1 ? colours[0] + '1f' : undefined,
        width: 1.5,
        // A first sample has no line yet.
        points: {show: (drawn, line) => drawn.data[line].filter(value => value != null).length === 1},
        value: (_, value) => value == null ? '' : amount(value, unit, false),
      }))],
    }, data, canvas);
    plots.set(figure.id, {plot, shape});
  }

  const drawAll = () => document.querySelectorAll('[data-plot]').forEach(draw);
  drawAll();
  addEventListener('resize', drawAll);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', drawAll);

  follow();
  if (pause && live().length > 0) {
    pause.hidden = false;
    pause.addEventListener('click', () => {
      paused = !paused;
      pause.textContent = paused ? 'Resume updates' : 'Pause updates';
    });
  }

  // A second click must not send a change twice.
  addEventListener('submit', event => {
    if (event.target.method === 'post' && document.body.classList.contains('leaving')) event.preventDefault();
    document.body.classList.add('leaving');
    setTimeout(() => document.body.classList.remove('leaving'), 10_000);
  });
  addEventListener('pageshow', () => document.body.classList.remove('leaving'));

  addEventListener('keydown', event => {
    const search = document.querySelector('[type=search]');
    if (event.key === '/' && search && !event.target.matches('input, select, textarea')) {
      event.preventDefault();
      search.focus();
    }
  });
})();
