import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";

import { compact, dateAndTime, number } from "../lib/format";

export interface Series {
  label: string;
  values: (number | null)[];
}

const COLOURS = ["#6366f1", "#10b0a0", "#f59e0b", "#ec4899", "#38a5f8", "#84b817", "#a855f7", "#8b93a3"];
export const SERIES_MAX = COLOURS.length;
export const colourOf = (index: number): string => COLOURS[index % COLOURS.length] ?? "";

const AXIS: uPlot.Axis = {
  stroke: "#8a90a0",
  font: "11px Inter, sans-serif",
  ticks: { show: false },
  grid: { stroke: "#8a90a022", width: 1 },
};

const DAY = uPlot.fmtDate("{MMM} {D}");
const MINUTE = uPlot.fmtDate("{HH}:{mm}");
const SECOND = uPlot.fmtDate("{HH}:{mm}:{ss}");

function timeTick(seconds: number, spacing: number): string {
  const time = new Date(seconds * 1000);
  if (spacing < 60) return SECOND(time);
  return MINUTE(time) === "00:00" ? DAY(time) : MINUTE(time);
}

function optionsFor(count: number, height: number, onHover: (index: number | undefined) => void): uPlot.Options {
  const lines = Array.from({ length: count }, (_, index): uPlot.Series => {
    const stroke = colourOf(index);
    return { stroke, fill: index === 0 ? `${stroke}14` : undefined, width: 1.75, points: { space: 70, fill: stroke } };
  });
  return {
    width: 0,
    height,
    padding: [12, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: { y: { range: (_, min, max) => [Math.min(0, min), max > 0 ? max * 1.1 : 1] } },
    axes: [
      {
        ...AXIS,
        grid: { show: false },
        size: 30,
        space: 90,
        values: (_, ticks, _axis, _space, spacing) => ticks.map((tick) => timeTick(tick, spacing)),
      },
      { ...AXIS, size: 52, values: (_, ticks) => ticks.map(compact) },
    ],
    series: [{}, ...lines],
    hooks: { setCursor: [(plot) => onHover(plot.cursor.idx ?? undefined)] },
  };
}

interface Props {
  /** In seconds. */
  times: number[];
  series: Series[];
  height: number;
  format?: (value: number) => string;
}

/** The legend shows the values under the pointer, or else the latest. */
export function Chart({ times, series, height, format = number }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [hovered, setHovered] = useState<number>();
  const data: uPlot.AlignedData = [times, ...series.map(({ values }) => values)];

  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const made = (plot.current = new uPlot(optionsFor(series.length, height, setHovered), data, element));
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [series.length, height]);
  useEffect(() => plot.current?.setData(data), [times, series]);

  const index = hovered ?? times.length - 1;
  return (
    <div class="chart">
      <div ref={holder} style={{ height: `${height}px` }} />
      <div class="legend">
        {series.map(({ label, values }, place) => (
          <span>
            <i style={{ background: colourOf(place) }} />
            <span class="clip">{label}</span>
            <b>{typeof values[index] === "number" ? format(values[index]) : "–"}</b>
          </span>
        ))}
        {hovered !== undefined && <span class="faint">{dateAndTime(1000 * (times[index] ?? 0))}</span>}
      </div>
    </div>
  );
}
