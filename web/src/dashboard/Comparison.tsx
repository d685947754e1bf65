// Any two tracked commits, in the views of the HTML report.
import { useMemo } from "preact/hooks";
import type { Detail, ReportData, Result } from "../data";
import { visible } from "../format";
import { type Origin, Report } from "../report/Report";
import { useRoute } from "../route";
import { Await, Empty } from "../ui/notices";
import { apiUrl, type Commit, type Compared, fetchJson, useApi } from "./api";
import { dayOf, KEEP, shortId } from "./links";

/** The profiler runs in the reader's browser, and fetches the profile from this server itself. */
const inFirefoxProfiler = (profile: string) =>
  "https://profiler.firefox.com/from-url/" +
  encodeURIComponent(new URL(profile + "&format=firefox", location.href).href);

function links(result: Result) {
  const profiles = Object.entries({ base: result.base_profile, candidate: result.candidate_profile });
  return profiles.flatMap(([side, href]) =>
    href
      ? [
          { label: `Download the ${side}'s profile`, href },
          { label: `Open the ${side} in the Firefox Profiler`, href: inFirefoxProfiler(href) },
        ]
      : [],
  );
}

const origin: Origin = { detail: fetchJson<Detail>, links, keep: [...KEEP, "page", "base", "candidate", "machine"] };

function reportOf({ base, candidate, warnings, benchmarks, results }: Compared, project: string): ReportData {
  const withDetail = (result: Compared["results"][number]): Result => {
    const { benchmark, role, event, machine } = result;
    const query = { base: base.commit, candidate: candidate.commit, benchmark, role, event, machine, project };
    return result.base_profile && result.candidate_profile ? { ...result, detail: apiUrl("detail", query) } : result;
  };
  const side = ({ commit }: Commit) => ({ label: commit, commit });
  return {
    kind: "suite",
    base: side(base),
    candidate: side(candidate),
    warnings,
    benchmarks,
    results: results.map(withDetail),
  };
}

function Pickers({ compared }: { compared?: Compared }) {
  const route = useRoute();
  const commits = useApi<{ commits: Commit[] }>("commits").value?.commits ?? [];
  const submit = (event: SubmitEvent & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const given = (side: string) => (form.get(side) as string).trim();
    route.go(route.href({ base: given("base"), candidate: given("candidate"), machine: null, zoom: null, line: null }));
  };
  const picker = (side: "base" | "candidate", label: string, suggested?: Commit) => {
    const value = route.get(side) || shortId(suggested?.commit ?? "");
    return (
      <label>
        <span class="faint">{label}</span>
        <input
          key={value}
          name={side}
          list="commits"
          required
          spellcheck={false}
          autocomplete="off"
          placeholder="commit"
          defaultValue={value}
        />
        <bdi class="faint small">{visible(compared?.[side].subject ?? "")}</bdi>
      </label>
    );
  };
  return (
    <form class="card pickers" onSubmit={submit}>
      {picker("base", "Base", commits.at(1))}
      {picker("candidate", "Candidate", commits.at(0))}
      <button>Compare</button>
      <datalist id="commits">
        {commits.map(({ commit, subject, time }) => (
          <option value={commit.slice(0, 12)}>{`${dayOf(time)} ${visible(subject)}`}</option>
        ))}
      </datalist>
    </form>
  );
}

export function Comparison() {
  const route = useRoute();
  const [base, candidate, machine] = ["base", "candidate", "machine"].map((key) => route.get(key));
  const loaded = useApi<Compared>(base && candidate ? "compare" : undefined, { base, candidate, machine });
  const data = useMemo(() => loaded.value && reportOf(loaded.value, route.get("project")), [loaded.value]);
  return (
    <>
      <Pickers compared={loaded.value} />
      {base && candidate ? (
        <Await loaded={{ ...loaded, value: data }}>{(value) => <Report data={value} origin={origin} />}</Await>
      ) : (
        <Empty>Choose two tracked commits. They are compared from their stored profiles, with no new run.</Empty>
      )}
    </>
  );
}
