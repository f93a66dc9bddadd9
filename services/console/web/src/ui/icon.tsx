const PATHS = {
  pipeline: "M2 8h4v4H2zM14 3h4v4h-4zM14 13h4v4h-4zM6 10h4m4-5h-2a2 2 0 0 0-2 2v6a2 2 0 0 0 2 2h2",
  live: "M2 10h3.5l2.5-6 4 12 2.5-6H18",
  trace: "M9 15A6 6 0 1 0 9 3a6 6 0 0 0 0 12zm4.5-1.5L17.5 17.5",
  catalog: "M4 15V4.5A1.5 1.5 0 0 1 5.5 3H16v11H5.5a1.5 1.5 0 0 0 0 3H16M7.5 7h5",
  letters: "M3 11l2-7h10l2 7v5H3zm0 0h4l1 2h4l1-2h4",
  traffic: "M3 6h8m4 0h2M3 14h2m4 0h8M13 8a2 2 0 1 0 0-4 2 2 0 0 0 0 4zM7 16a2 2 0 1 0 0-4 2 2 0 0 0 0 4z",
  aggregates: "M3 3v14h14M7 13V9m4 4V5m4 8v-3",
  grey: "M10 17a7 7 0 1 0 0-14 7 7 0 0 0 0 14zm0-14v14m0-10h6m-6 3h7m-7 3h6",
  copy: "M7 7h10v10H7zM13 7V3H3v10h4",
  check: "M4 10.5l4 4 8-9",
  close: "M5 5l10 10M15 5L5 15",
  plus: "M10 4v12M4 10h12",
  pause: "M7 4v12M13 4v12",
  play: "M6 4l10 6-10 6z",
  replay: "M4 4v4h4M4.3 8A6.2 6.2 0 1 1 4 11.5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
