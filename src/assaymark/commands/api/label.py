"""`label`: a blind audit of a sample of results."""

import getpass
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from typing import NoReturn

from msgspec.structs import replace

from assaymark.commands.api.corpus import opened
from assaymark.commands.api.held import holding
from assaymark.commands.api.requests import Map, Names, Where, request
from assaymark.core.episodes import JOURNAL, LABELS
from assaymark.core.errors import InputError
from assaymark.core.labels import MadeBy
from assaymark.core.outputs import writing
from assaymark.core.questions import Bound
from assaymark.core.text import counted, listed, printable, quoted
from assaymark.judging.labelling.deck import DECK, Deck
from assaymark.judging.labelling.folder import fingerprint, prepare, reopen
from assaymark.judging.labelling.sampling import Size
from assaymark.judging.labelling.sheets import check_target, export_sheet, import_sheet
from assaymark.judging.labelling.store import Store
from assaymark.judging.labelling.units import choose_measure
from assaymark.readers.corpus import Corpus
from assaymark.readers.label_folder import SAMPLE, read_sample
from assaymark.readers.labels import labels_beside, maker_of
from assaymark.readers.statements import read_claims
from assaymark.receipt.codes import CARD
from assaymark.receipt.phrases import system_name

Path = str | os.PathLike[str]


def label(
    *paths: Path,
    measure: str | None = None,
    labeller: str | None = None,
    made_by: MadeBy | None = None,
    size: int | str | None = None,
    seed: int | None = None,
    claim: Path | None = None,
    out: Path | None = None,
    export_to: Path | None = None,
    import_from: Path | None = None,
    port: int = 0,
    browser: bool = True,
    judgements: Path | None = None,
    format: str | None = None,
    map: Map = (),
    alias: Mapping[str, str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    lower_is_better: Names = (),
    where: Where | None = None,
    say: Callable[[str], None] = print,
) -> str:
    """Draw a sample, and serve a page on which to label it blind, until interrupted.

    Args:
        *paths: A run, or files of results with their transcripts.
        measure: What to label. "preferred" compares two systems side by side.
        labeller: Whose labels these are. On the page, the default is the login name.
        made_by: "person" or "model". On the page the default is "person"; a sheet has none.
        size: How many trials of each deployment, as 100 or "25%". A sample never shrinks.
        seed: That of the draw; 0 by default.
        claim: A YAML file of claims, for which the sample is to be large enough.
        out: The folder for the sample and its labels.
        export_to: Write the sample to this CSV or xlsx file, in place of serving the page.
        import_from: Take in the labels of such a sheet, in place of serving the page.
        port: The page's port on loopback; any free one by default.
        browser: Open the page in a browser.
        judgements: As for `audit`.
        format: As for `audit`.
        map: As for `audit`.
        alias: As for `audit`.
        bounds: As for `audit`.
        lower_is_better: As for `audit`.
        where: As for `audit`.
        say: Called with each line for the user, among them the page's address.

    Returns:
        The folder, to give to `audit` as `labels`.

    Raises:
        InputError: An input or an option cannot be used. The message says where and why.
    """
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("There are no results to label.", remedy="Give their files or folders.")
    if export_to is not None and import_from is not None:
        raise InputError("It cannot go with --import.", "--export", "Do one at a time.")
    if export_to is not None:
        check_target(os.fspath(export_to))
    if port:
        from assaymark.core.serving import check_port

        check_port(port)
    name, made_by = _labeller(labeller), maker_of(made_by or "", "--made-by")
    wanted = Size() if size is None else Size.parse(size)
    given = sorted(os.fspath(path) for path in paths)
    folder = default_folder(given) if out is None else os.fspath(out)
    asked = request(
        "audit",
        format=format,
        map=map,
        alias=alias,
        bounds=bounds,
        lower_is_better=lower_is_better,
        where=where,
    )
    asked = replace(asked, judgements=None if judgements is None else os.fspath(judgements))
    claims = [] if claim is None else _claims(os.fspath(claim))
    sources = [*given, *filter(None, [asked.judgements])]
    source = fingerprint(sources, (asked, measure, seed, wanted, claims), folder)
    deck = reopen(folder, source)
    if deck is None:
        if import_from is not None and not os.path.isdir(folder):
            remedy = "Give the results and the --out that the sheet was exported with."
            raise InputError("There is no sample here to import into.", folder, remedy)
        with opened(given, asked) as corpus:
            measure = choose_measure(corpus, measure)
            for questions in (plan.questions for plan in corpus.plans):
                claims += [
                    *questions.claims,
                    *(questions.parity.floors if questions.parity else ()),
                ]
            claims = [bound for bound in claims if bound.measure == measure]
            deck = prepare(
                corpus, folder, measure, seed=seed, size=wanted, claims=claims, source=source
            )
            if deck.head.paired:
                say(_rivals(corpus, deck))
            for report in corpus.inputs:
                for error in report.unreadable:
                    say(f"Left out: {printable(str(error))}")
    receipts = _RunReceipts(folder, say)
    with closing(deck):
        say(_described(deck, folder))
        if export_to is not None:
            export_sheet(deck, os.fspath(export_to), name or "")
            say(f"Wrote {printable(os.fspath(export_to))}. Fill in its label column.")
        elif import_from is not None:
            new = import_sheet(deck, os.fspath(import_from), name, made_by)
            say(f"Imported {counted(len(new), 'new label')}.")
            if any(line.made_by is None for line in new):
                say("Nothing says what made them, so they are no human audit. See --made-by.")
        else:
            store = Store(deck, name or _login())
            _serve(deck, store, made_by or "person", port, browser, say, receipts)
    receipts.finish()
    return folder


class _RunReceipts:
    """Keeps the receipts in a run's folder up to date with the labels in it."""

    def __init__(self, folder: str, say: Callable[[str], None]) -> None:
        self._labels, self._say = folder, say
        self._run, name = os.path.split(os.path.normpath(folder))
        self._own = name == LABELS and os.path.isfile(os.path.join(self._run, JOURNAL))
        self._taken_in = ""

    def follow(self) -> NoReturn:
        """Update them as labels come, in a tenth of the time at most."""
        while True:
            start = time.monotonic()
            with suppress(InputError):
                self._update()
            time.sleep(1 + 9 * (time.monotonic() - start))

    def finish(self) -> None:
        """Update them a last time, and say so."""
        try:
            self._update()
        except InputError as error:
            self._say(printable(f"The labels are saved, but the run's receipt is stale. {error}"))
        else:
            if self._taken_in:
                self._say(printable(f"Updated {os.path.join(self._run, 'receipt.html')}."))

    def _update(self) -> None:
        if not (self._own and labels_beside(self._run)):
            return
        if (now := fingerprint([self._labels], None, "")) != self._taken_in:
            from assaymark.commands.api.audit import audit
            from assaymark.commands.api.run import save_receipts
            from assaymark.runner.folder import RunFolder

            run = RunFolder(self._run or os.curdir)
            with writing(run.path), run.locked(), holding():
                save_receipts(run, audit(run.file(JOURNAL)))
            self._taken_in = now


def own_folder(paths: Sequence[str]) -> str | None:
    """Give the folder in which `audit` finds labels unasked, if the results are one run."""
    if len(paths) != 1:
        return None
    run = os.path.dirname(paths[0]) if os.path.basename(paths[0]) == JOURNAL else paths[0]
    return os.path.join(run, LABELS) if os.path.isfile(os.path.join(run, JOURNAL)) else None


def default_folder(paths: Sequence[str]) -> str:
    """Give a run's own folder of labels, or name one in the current directory."""
    first = os.path.abspath(min(paths))
    stem = os.path.basename(first if os.path.isdir(first) else os.path.splitext(first)[0])
    return own_folder(paths) or re.sub(r"[^\w.-]+", "-", f"{stem}-{LABELS}").lstrip("-.")


def _labeller(given: str | None) -> str | None:
    name = None if given is None else " ".join(given.split())
    if name is not None and not (0 < len(name) <= 80 and printable(name) == name):
        raise InputError(f"{quoted(name)} is no name.", "--labeller", "Give 1 to 80 characters.")
    return name


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        raise InputError("Nothing says who is labelling.", remedy="Add --labeller NAME.") from None


def _claims(path: str) -> list[Bound]:
    return [
        Bound(claim["measure"], claim.get("where") or {}, claim.get("below"), claim.get("above"))
        for claim in read_claims(path, CARD)[0]
    ]


def _described(deck: Deck, folder: str) -> str:
    head = deck.head
    drawn = f"{head.items:,} of {counted(head.trials, 'trial')}"
    if head.paired:
        drawn = f"{head.items // 2:,} of {counted(head.trials // 2, 'pair')}, each in both orders"
    return f"The sample of {printable(head.measure)} is {drawn}. It is in {printable(folder)}."


def _rivals(corpus: Corpus, deck: Deck) -> str:
    drawn = read_sample(deck.path.removesuffix(DECK) + SAMPLE).strata
    names = sorted({system_name({**t.cell}) for t in corpus.trials(None) if t.trial_id in drawn})
    return printable(f"The pairs are of {listed(names)}. Choose others with --where.")


def _serve(
    deck: Deck,
    store: Store,
    made_by: MadeBy,
    port: int,
    browser: bool,
    say: Callable[[str], None],
    receipts: _RunReceipts,
) -> None:
    from assaymark.core.serving import browse
    from assaymark.judging.labelling.server import serving

    with serving(deck, store, made_by, port) as address, suppress(KeyboardInterrupt):
        say(f"Labelling as {quoted(store.labeller)}, a {made_by}. Open {address}")
        say("Each label is saved at once. Stop with Ctrl-C.")
        if browser:
            browse(address)
        receipts.follow()
    say(
        f"{quoted(store.labeller)} has labelled {store.labelled:,} of {counted(len(deck), 'item')}."
    )
