import { useMemo } from "preact/hooks";
import { type Judgement, type ReportData, type Result, titleOf, type Verdict } from "../data";
import { count, counted, matcher, percent, visible } from "../format";
import { useRoute } from "../route";
import { Search, Select, Switch } from "../ui/controls";
import { useHeading } from "../ui/hooks";
import { Problem, Warnings } from "../ui/notices";
import { type Column, Table } from "../ui/Table";
import { Badge, Name, VERDICTS } from "../ui/values";
import { placeText } from "./detail";
import type { Origin } from "./Report";
import {
  benchmarkRows,
  changeOf,
  changeOrder,
  intervalOf,
  kindOf,
  remarkOn,
  type Row,
  Sides,
  valueOf,
  worstFirst,
} from "./results";

/** The benchmarks that have each verdict, worst verdict first. */
function benchmarksByVerdict(rows: (Result | Judgement)[]) {
  const all = (Object.keys(VERDICTS) as Verdict[]).map((verdict) => ({
    verdict,
    names: new Set(rows.filter((row) => row.verdict === verdict).map(titleOf)),
  }));
  return all.filter(({ names }) => names.size > 0);
}

/** The worst benchmark decides, never an average. */
function verdictOn(data: ReportData): { verdict: Verdict; text: string } {
  const total = data.benchmarks.length;
  const all = counted(total, "benchmark");
  const worst = benchmarksByVerdict(data.benchmarks).at(0);
  if (!worst) return { verdict: "measured", text: "No benchmarks" };
  const { verdict, names } = worst;
  const some = names.size === total ? all : `${count(names.size)} of ${all}`;
  if (verdict === "failed") return { verdict, text: `${some} could not be measured` };
  if (verdict === "inconclusive") return { verdict, text: `${some} could not be judged` };
  if (verdict === "regressed" || verdict === "improved") return { verdict, text: `${some} ${verdict}` };
  return data.base ? { verdict: "unchanged", text: `No regression in ${all}` } : { verdict, text: `${all} measured` };
}

function Failures({ results }: { results: Result[] }) {
  const groups = new Map<string, Result[]>();
  for (const result of results.filter(({ verdict }) => verdict === "failed")) {
    const key = JSON.stringify(result.error);
    groups
      .set(key, groups.get(key) ?? [])
      .get(key)
      ?.push(result);
  }
  // The others are in the table, and each has its page.
  const leading = [...groups.values()].slice(0, 5);
  return leading.map((group) => (
    <Problem
      title={group.length <= 3 ? group.map(titleOf).join(", ") : counted(group.length, "benchmark")}
      {...group[0].error}
    />
  ));
}

const causeOf = (result: Result) => (result.verdict === "unchanged" ? undefined : result.causes?.at(0));

function useColumns(data: ReportData, keep: string[]): (Column<Row> | false)[] {
  const route = useRoute();
  const compared = data.base !== null;
  const link = (result: Result) => route.fresh({ b: titleOf(result), e: result.event }, keep);
  const cause = (result: Row) => {
    const first = causeOf(result);
    const { judgement } = result;
    const plain = judgement?.verdict === "unchanged" && !judgement.disagrees;
    const why = judgement?.summary && !plain ? judgement.summary : remarkOn(result);
    return (
      <>
        {first && (
          <a href={link(result)}>
            <Name text={first.name} /> <span class="place">{placeText(first)}</span>
            {kindOf(first) && <span class="faint">{` (${kindOf(first)})`}</span>}
          </a>
        )}
        <div class="faint small">{visible([why, result.shown?.throughput].filter(Boolean).join("; "))}</div>
      </>
    );
  };
  return [
    {
      title: "Verdict",
      order: (r) => -Object.keys(VERDICTS).indexOf(r.verdict),
      class: "verdict",
      cell: (r) => <Badge verdict={r.verdict} />,
    },
    {
      title: "Benchmark",
      order: titleOf,
      class: "title",
      cell: (r) => (
        <>
          <a class="strong" href={link(r)}>
            <Name text={titleOf(r)} />
          </a>
          <div class="narrow faint small">{visible([r.event, causeOf(r)?.name].filter(Boolean).join(": "))}</div>
        </>
      ),
    },
    {
      title: compared && route.get("event") === "" ? "Rests on" : "Event",
      order: (r) => r.event,
      class: "wide",
      cell: (r) => visible(r.event),
    },
    compared && { title: "Base", order: (r) => r.base ?? -1, class: "right wide", cell: (r) => valueOf(r, "base") },
    {
      title: compared ? "Candidate" : "Value",
      order: (r) => r.candidate ?? -1,
      class: compared ? "right wide" : "right",
      cell: (r) => valueOf(r, "candidate"),
    },
    compared && {
      title: "Change",
      order: changeOrder,
      class: "right",
      cell: (r) => (
        <>
          <span class={`strong ${VERDICTS[r.verdict].tone}`}>{changeOf(r)}</span>
          <div class="faint small">{intervalOf(r)}</div>
        </>
      ),
    },
    compared && {
      title: "Limit",
      order: (r) => r.limit ?? -1,
      class: "right wide faint",
      cell: (r) =>
        r.limit !== null && r.base !== null && <span title={r.limit_source ?? undefined}>{percent(r.limit)}</span>,
    },
    {
      title: data.benchmarks.some((one) => one.causes.length > 0) ? "Main cause" : "Notes",
      class: "grow wide",
      cell: cause,
    },
  ];
}

export function Overview({ data, origin }: { data: ReportData; origin: Origin }) {
  const route = useRoute();
  const { verdict, text } = useMemo(() => verdictOn(data), [data]);
  const [query, only, event] = [route.get("filter"), route.get("verdict"), route.get("event")];
  const { rows, verdicts } = useMemo(() => {
    const matches = matcher(query);
    const ofEvent = event === "" ? benchmarkRows(data) : data.results.filter((r) => event === "*" || r.event === event);
    const found = ofEvent.filter((r) => matches(`${titleOf(r)} ${r.event} ${r.causes?.at(0)?.name ?? ""}`));
    const verdicts = benchmarksByVerdict(event === "" ? ofEvent : data.results).map(
      ({ verdict: one }) => [one, `${one} ${count(found.filter((r) => r.verdict === one).length)}`] as const,
    );
    return { rows: found.filter((r) => only === "" || r.verdict === only).sort(worstFirst), verdicts };
  }, [data, query, only, event]);
  const events = [...new Set(data.results.map((result) => result.event))].map((name) => [name, name] as const);

  return (
    <>
      <section class={`banner ${VERDICTS[verdict].tone}`}>
        <h1 {...useHeading(text)}>
          <span aria-hidden="true">{VERDICTS[verdict].mark} </span>
          {text}
        </h1>
        <p>
          <Sides data={data} />
          {data.shard && <span class="faint">{` · shard ${data.shard.index}/${data.shard.count}`}</span>}
          {data.seconds ? <span class="faint">{` · ${data.seconds.toFixed(1)} s`}</span> : null}
        </p>
        {data.trade_off && <p>{visible(data.trade_off)}</p>}
      </section>
      <Failures results={data.results} />
      <Warnings warnings={data.warnings} />
      <div class="tools">
        <Search name="filter" label="Filter by benchmark or cause" />
        <Select name="event" label="Event" options={[["", "One row a benchmark"], ["*", "All events"], ...events]} />
        {verdicts.length > 1 && <Switch name="verdict" label="Verdict" options={[["", "all"], ...verdicts]} />}
      </div>
      <Table label="Benchmarks" name="sort" rows={rows} columns={useColumns(data, origin.keep)} />
    </>
  );
}
