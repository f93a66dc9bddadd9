import { compact, duration, rate } from "../lib/format";
import { type Box, columnsOf } from "../lib/graph";
import { type Reading, isBehind, rateOf } from "../lib/readings";

// Across in percent of the picture, down in pixels.
const GAP = 3.6;
const BOX_HEIGHT = 70;
const ROW_HEIGHT = 80;

interface Placed extends Box {
  left: number;
  top: number;
  perSecond?: number;
}

function pathBetween(from: Placed, to: Placed, width: number): string {
  const [start, end] = [from.top + BOX_HEIGHT / 2, to.top + BOX_HEIGHT / 2];
  if (from.left < to.left) {
    const middle = to.left - GAP / 2;
    return `M${from.left + width} ${start}C${middle} ${start} ${middle} ${end} ${to.left} ${end}`;
  }
  // A flow that reads a queue: back through the gutter under that queue.
  const gutter = from.top + (BOX_HEIGHT + ROW_HEIGHT) / 2;
  return `M${from.left + width / 2} ${from.top + BOX_HEIGHT}V${gutter}H${to.left - GAP / 5}V${end}H${to.left}`;
}

function BoxView({ box, width, latest }: { box: Placed; width: number; latest: Reading }) {
  const behind = isBehind(latest, box.lag);
  const tone = box.halted ? "bad" : behind ? "warn" : (box.perSecond ?? box.lag) ? "good" : "plain";
  const style = { left: `${box.left}%`, top: `${box.top}px`, width: `${width}%`, height: `${BOX_HEIGHT}px` };
  const content = (
    <>
      <div>
        <i class={`dot ${tone}`} />
        <b class="clip">{box.title}</b>
      </div>
      <small class="clip" title={box.note}>
        {box.note}
      </small>
      <div>
        {box.counter && (
          <strong>
            {box.perSecond && box.perSecond >= 10_000 ? compact(box.perSecond) : rate(box.perSecond)}
            <small>/s</small>
          </strong>
        )}
        {box.lag !== undefined && (
          <small class={behind ? tone : ""}>{box.halted ? "halted" : `lag ${duration(box.lag)}`}</small>
        )}
      </div>
    </>
  );
  const common = { class: `box ${tone}-edge`, style, "data-box": box.id };
  return box.href ? (
    <a href={box.href} {...common}>
      {content}
    </a>
  ) : (
    <div {...common}>{content}</div>
  );
}

export function Picture({ readings, latest }: { readings: Reading[]; latest: Reading }) {
  const columns = columnsOf(readings, latest);
  const width = (100 - GAP * (columns.length - 1)) / columns.length;
  const rows = Math.max(...columns.map(({ boxes }) => boxes.length));
  const height = (rows - 1) * ROW_HEIGHT + BOX_HEIGHT;
  const placed = columns.flatMap(({ boxes }, column) =>
    boxes.map((box, row): Placed => ({
      ...box,
      left: column * (width + GAP),
      top: (row + (rows - boxes.length) / 2) * ROW_HEIGHT,
      perSecond: box.counter && rateOf(readings, box.counter),
    })),
  );
  const edges = placed.flatMap((to) => placed.filter(({ id }) => to.inputs.includes(id)).map((from) => ({ from, to })));
  return (
    <div class="scroll">
      <div class="picture">
        <div class="columns">
          {columns.map(({ title }) => (
            <span style={{ width: `${width}%` }}>{title}</span>
          ))}
        </div>
        <div class="boxes" style={{ height: `${height}px` }}>
          <svg viewBox={`0 0 100 ${height}`} preserveAspectRatio="none" aria-hidden="true">
            {edges.map(({ from, to }) => (
              <path d={pathBetween(from, to, width)} class={from.perSecond && to.perSecond !== 0 ? "busy" : ""} />
            ))}
          </svg>
          {placed.map((box) => (
            <BoxView key={box.id} box={box} width={width} latest={latest} />
          ))}
        </div>
      </div>
    </div>
  );
}
