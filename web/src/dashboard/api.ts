// The JSON API of `whyslow serve`, as far as the pages use it.
import type { Judgement, Result } from "../data";
import { type Changes, useRoute } from "../route";
import { useLoaded } from "../ui/hooks";

export interface Commit {
  commit: string;
  place: number;
  /** In seconds since 1970. */
  time: number;
  subject: string;
}

export interface SeriesKey {
  id: number;
  benchmark: string;
  role: string | null;
  event: string;
  unit: string;
  machine: string;
  machine_description: string;
}

export interface ChangePoint {
  commit: string;
  previous: string;
  subject: string;
  time: number;
  /** Null from 0. */
  change: number | null;
  before: number;
  after: number;
  /** How many commits between the two have no value. */
  untracked: number;
}

export interface Drift {
  anchor: string;
  change: number;
  commits: number;
}

export interface SeriesList {
  series: (SeriesKey & { value: number; change_points: ChangePoint[] })[];
  warnings: string[];
  failures: (Commit & { state: string; cause: string })[];
}

/** The noise band runs from `low` to `high`, around the fitted level. */
export type Point = Commit & Record<"value" | "level" | "low" | "high", number>;

export interface Series extends SeriesKey {
  /** Oldest first. */
  points: Point[];
  change_points: ChangePoint[];
  drift: Drift | null;
  noise: number | null;
  limit: number | null;
  limit_source: string | null;
  older: boolean;
  warnings: string[];
}

export interface Regressions {
  regressions: (SeriesKey & ChangePoint)[];
  drifts: (SeriesKey & Drift)[];
}

export interface Compared {
  base: Commit;
  candidate: Commit;
  warnings: string[];
  benchmarks: Judgement[];
  results: (Result & { series: number; machine: string })[];
}

export interface PullRequests {
  comparisons: { title: string; verdict: Result["verdict"]; time: number; page: string }[];
}

export interface Projects {
  projects: string[];
  default: string;
  queue?: boolean;
}

export function apiUrl(path: string, query: Changes) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return `api/${path}?` + given.map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`).join("&");
}

export async function fetchJson<Value>(url: string) {
  const response = await fetch(url).catch(() => {
    throw new Error("The server does not answer. Check that `whyslow serve` still runs, and reload the page.");
  });
  if (response.ok) return (await response.json()) as Value;
  const { error } = (await response.json().catch(() => ({}))) as { error?: { cause: string; remedy: string } };
  throw new Error(error ? `${error.cause}. ${error.remedy}` : `The server answered with status ${response.status}.`);
}

/** Asks about the project in the URL. Without a path it asks nothing. */
export function useApi<Value>(path: string | undefined, query: Changes = {}) {
  const project = useRoute().get("project");
  return useLoaded(path && apiUrl(path, { ...query, project }), fetchJson<Value>);
}
