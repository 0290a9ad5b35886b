"""Servers: the papers' stated bounds, and the user's own runs when there are some."""

from collections.abc import Iterator

from markupsafe import Markup

from mteanalysis.analysis.geomeans import without_parts
from mteanalysis.chapters.suites import ratio_table, suite_figure, workloads
from mteanalysis.data.variants import variant_title
from mteanalysis.page.chapter import Chapter
from mteanalysis.page.markup import box, bullets, phrase, say, section
from mteanalysis.page.words import between, count, with_series


class Servers(Chapter):
    topic = "servers"
    experiments = ("servers",)

    @section
    def answer(self) -> Iterator[Markup]:
        cells = workloads(with_series(without_parts(self.runs("servers"))))
        public = say(
            "**No raw runs of servers are public,** so the papers’ figures below are quoted and "
            "not checked."
        )
        own = bullets(
            phrase(
                "On {core}, {variant} gives slowdowns of {span} in this study’s {n}.",
                core=series,
                variant=variant_title(variant),
                span=between(rows["ratio"]),
                n=count(len(rows), "load test"),
            )
            for (series, variant), rows in cells.groupby(["series", "variant"], sort=False)
        )
        yield box(
            "answer", public, own, *self.quote("noh-servers-after-fix", "ampere-single-digit")
        )

    @section
    def own_runs(self) -> Iterator[Markup]:
        runs = with_series(self.runs("servers"))
        if runs.empty:
            yield self.lacking("runs of servers", "servers")
            return
        caption = phrase(
            "**Servers in this study,** with {level} intervals. For throughput, the slowdown is "
            "the untagged rate over the tagged one.",
            level=self.confidence,
        )
        yield suite_figure("servers", runs, caption, columns=2)
        yield ratio_table("servers-cells", runs, self.confidence, "Every ratio, with its verdict")
        ratios = self.ratios("servers")
        others = ratios[~ratios["primary"]].groupby("metric")
        for place, (metric, rows) in enumerate(others, start=1):
            fold = f"The same for {metric}"
            yield ratio_table(f"servers-metric-{place}", with_series(rows), self.confidence, fold)
        yield self.folded_caveats("servers", runs)
