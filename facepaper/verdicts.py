"""A verdict on each claim of the two papers, computed from the recorded scores by the rules below."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from facepaper.scores import headlines, parts, published, recorded, select

UNTESTABLE = "cannot be tested"
EXPRESSION = "expression accuracy"
Verdict = tuple[str, str, str]  # the claim, the verdict and the evidence


def judge_rate(claimed: float, measured: float, error: float) -> str:
    if measured >= claimed - 1e-9:
        return "reproduces"
    return "close" if measured + 2 * error >= claimed else "does not reproduce"


def judge_lead(lead: float, error: float) -> str:
    if abs(lead) <= 2 * error:
        return "not shown"
    return "holds" if lead > 0 else "reversed"


def verdicts() -> pd.DataFrame:
    """The columns are paper, claim, verdict and evidence."""
    rows = [("Zhou", *verdict) for verdict in _zhou()] + [("Zhao", *verdict) for verdict in _zhao()]
    return pd.DataFrame(rows, columns=["paper", "claim", "verdict", "evidence (recorded)"])


def _headline(dataset: str, item: str, method: str, metric: str) -> tuple[float, float]:
    row = select(headlines(recorded(dataset)), item=item, method=method, metric=metric)
    return row["measured"].item(), row["spread"].item()


def _claimed(item: str, method: str, metric: str) -> float:
    return select(published(), item=item, method=method, metric=metric)["published"].item()


def _lead(claim: str, lead: float, error: float, evidence: str) -> Verdict:
    return claim, judge_lead(lead, error), f"{evidence}: {lead:+.1f} ± {error:.1f}"


def _paired(claim: str, leads: pd.Series, evidence: str) -> Verdict:
    """From the lead on each person."""
    return _lead(claim, leads.mean(), leads.sem(), evidence)


def _unpaired(claim: str, first: tuple[float, float], second: tuple[float, float], evidence: str) -> Verdict:
    """From two means with their standard errors."""
    return _lead(claim, first[0] - second[0], np.hypot(first[1], second[1]), evidence)


def _zhou() -> Iterator[Verdict]:
    for claim, item, method, metric in (
        ("Identity, ten-fold", "Fig. 5", "PLSR, mean of ten seeds", "person accuracy"),
        ("Expression, ten-fold", "Fig. 5", "PLSR, mean of ten seeds", EXPRESSION),
        ("Expression of new people", "Table 2", "PLSR", EXPRESSION),
    ):
        claimed, (rate, error) = _claimed(item, "PLSR", metric), _headline("jaffe", item, method, metric)
        yield f"{claim}: {claimed:g}%", judge_rate(claimed, rate, error), f"JAFFE: {rate:.1f} ± {error:.1f}"
    for item in ("Table 1", "Table 2"):
        by_person = parts(recorded("jaffe"), "person", item=item)
        rival = by_person.drop(columns="PLSR").mean().idxmax()
        yield _paired(
            f"PLSR is the best in {item}", by_person["PLSR"] - by_person[rival], f"JAFFE, over {rival}"
        )
    by_person = parts(recorded("jaffe"), "person", item="Ablation: features")
    gain = by_person["both"] - by_person["Gabor"]
    yield _paired("Fusing geometry with jets helps", gain, "JAFFE, new people, over jets alone")
    rates = [
        _headline("ar-markup", "Fig. 7", "PLSR, geometry only", m)[0] for m in ("person accuracy", EXPRESSION)
    ]
    evidence = "no AR images; its landmarks alone give {:.1f} for identity, {:.1f} for expression".format(
        *rates
    )
    yield "PLSR beats the subspace methods on AR", UNTESTABLE, evidence
    margins, texts = [], []
    for label in ("person", "expression", "gender"):
        rate, error = _headline("london", "Improved, ten-fold", "PLSR", f"{label} accuracy")
        chance, _ = _headline("london", "Improved, ten-fold", "Chance", f"{label} accuracy")
        margins.append((rate - chance, error))
        texts.append(f"{label} {rate:.1f} (chance {chance:.1f})")
    yield "Other labels can be recognized at once", judge_lead(*min(margins)), "London: " + ", ".join(texts)


def _zhao() -> Iterator[Verdict]:
    def both(item: str, metric: str) -> list[tuple[float, float]]:
        return [_headline("pointing04", item, method, metric) for method in ("CASPCM", "ASPCM")]

    angles = select(recorded("pointing04"), item="Section 2", metric="synthesis error (pixels)")
    near, far = (angles[["measured", "spread"]].iloc[row].to_list() for row in (0, -1))
    yield _unpaired(
        "One linear model fails at large angles", far, near, "Pointing'04, growth of its error in pixels"
    )
    for task, item, unit in (("analysis", "Fig. 4b", "degrees"), ("synthesis", "Fig. 4d", "pixels")):
        combined, single = both(item, f"{task} generalization error ({unit})")
        yield _unpaired(f"CASPCM is better at {task}", single, combined, f"Pointing'04, {unit} saved")
    for pose in ("estimated", "known"):
        metric = f"recognition with pose {pose}"
        leads = select(
            recorded("pointing04"), method="CASPCM minus ASPCM", metric=metric, detail="range test photos"
        )
        lead, error = leads["measured"].item(), leads["spread"].item()
        yield _lead(f"CASPCM recognizes better, pose {pose}", lead, error, "Pointing'04, over ASPCM")
    sweeps = (("Fig. 2a", "CASPCM", "best p for analysis"), ("Fig. 2b", "CASPCM", "best p for synthesis"))
    claim = "The best p is {:g} for analysis, {:g} for synthesis".format(*(_claimed(*key) for key in sweeps))
    found = "on Pointing'04 they are {:g} and {:g}".format(
        *(_headline("pointing04", *key)[0] for key in sweeps)
    )
    yield claim, UNTESTABLE, f"the ATR heads are not public; {found}"
    yield "The sizes of the errors and of the lead", UNTESTABLE, "the ATR heads are not public"
