// Clicks and exposures that the page declares with data attributes.
import type { Sink } from "./sink.js";
import type { Trail } from "./trail.js";
import { guarded, listen, warn } from "./util.js";

const CLICK = "data-oncelog-click";
const EXPOSE = "data-oncelog-expose";
const PROPS = "data-oncelog-props";
const PASS = "data-oncelog-pass";
/** Also keeps a router's old elements, which linger for a moment, from counting for the new page. */
const DWELL_MS = 500;
const SCAN_DELAY_MS = 100;

function objectIn(element: Element | undefined, attribute: string): object | undefined {
  const text = element?.getAttribute(attribute);
  if (!text) return undefined;
  try {
    const value = JSON.parse(text);
    if (value?.constructor === Object) return value;
  } catch {
    // The warning below covers this too.
  }
  warn(`${attribute} is not a JSON object: ${text}`);
}

export function watchClicks(sink: Sink, trail: Trail): void {
  const onClick = (event: MouseEvent) => {
    const nearest = (selector: string) =>
      event.composedPath().find((node): node is Element => node instanceof Element && node.matches(selector));
    trail.click(objectIn(nearest(`[${PASS}]`), PASS), !!nearest("a[href]"));
    const element = nearest(`[${CLICK}]`);
    if (!element || event.type === "contextmenu" || event.button > 1) return;
    sink.track(element.getAttribute(CLICK) || "Element Clicked", objectIn(element, PROPS));
  };
  // While capturing, the click still belongs to the page that it leaves, and no handler can have stopped it.
  for (const type of ["click", "auxclick", "contextmenu"]) listen(type, onClick, true);
}

/** Half of the element shows, or it fills half of the window. */
function isInView({ intersectionRatio, intersectionRect }: IntersectionObserverEntry): boolean {
  return intersectionRatio >= 0.5 || intersectionRect.width * intersectionRect.height * 2 >= innerWidth * innerHeight;
}

/** Returns a function that starts afresh, so that what is still in view counts again. */
export function watchExposures(sink: Sink): () => void {
  const timers = new Map<Element, number>();
  let scanTimer: number | undefined;

  const cancel = (element: Element) => {
    clearTimeout(timers.get(element));
    timers.delete(element);
  };
  const report = guarded((element: Element) => {
    timers.delete(element);
    const id = element.getAttribute(EXPOSE);
    if (id && element.isConnected && !document.hidden) sink.expose(id, objectIn(element, PROPS));
  });
  const viewport = new IntersectionObserver(
    (entries) => {
      for (const entry of entries) {
        if (!isInView(entry)) cancel(entry.target);
        else if (!timers.has(entry.target)) timers.set(entry.target, setTimeout(report, DWELL_MS, entry.target));
      }
    },
    { threshold: [0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5] },
  );
  const scan = () => {
    scanTimer = undefined;
    for (const element of document.querySelectorAll(`[${EXPOSE}]`)) viewport.observe(element);
  };

  new MutationObserver((records) => {
    // Long lists reuse an element for another item.
    for (const { type, target } of records) {
      if (type !== "attributes") continue;
      cancel(target as Element);
      viewport.unobserve(target as Element);
    }
    scanTimer ??= setTimeout(scan, SCAN_DELAY_MS);
  }).observe(document, { childList: true, subtree: true, attributeFilter: [EXPOSE] });

  return () => {
    for (const element of timers.keys()) cancel(element);
    viewport.disconnect();
    scan();
  };
}
