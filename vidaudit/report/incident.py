"""One event, with all that an insurer or a hearing needs of it and nothing of anyone else."""

from dataclasses import dataclass
from getpass import getuser
from pathlib import Path

import polars as pl

from vidaudit.errors import InputError, UsageError
from vidaudit.evidence.gather import gather_stills, start_clip
from vidaudit.evidence.scenes import clip_span, scenes_of
from vidaudit.files import new_folder, sha256_of, write_whole
from vidaudit.report import cards, render
from vidaudit.report.drawings import speed_plot
from vidaudit.report.pseudonyms import log_lookup
from vidaudit.report.selection import as_marked
from vidaudit.report.view import View
from vidaudit.results.decisions import Verdict
from vidaudit.results.folder import Results
from vidaudit.results.records import TripRecord
from vidaudit.results.verdicts import Verdicts, anchors_of, event_span
from vidaudit.weights import ModelSet
from vidaudit.workers import Workers


@dataclass(frozen=True)
class Incident:
    results: Results
    record: TripRecord
    event: dict

    @classmethod
    def find(cls, results: Results, event_id: str) -> "Incident":
        names = [outline.trip for outline in results.outlines()[0]]
        found = results.events(names).filter(pl.col("event_id") == event_id.strip().lower())
        if found.is_empty():
            raise UsageError(
                f"{results.path} has no event '{event_id}'; reports and the review page show each one's id"
            )
        (record,) = as_marked(results, [results.record(found["trip"][0])])
        return cls(results, record, found.row(0, named=True))

    def hold(self) -> None:
        event, verdicts = self.event, Verdicts(self.results)
        if all(line.event_id != event["event_id"] for line, _, _ in verdicts.holds(self.record)):
            anchors = anchors_of(self.record, event["origin"], event["seat"], *event_span(event))
            about = {name: event[name] for name in ("seat", "origin", "event_id")}
            verdicts.add(
                Verdict(
                    reviewer=getuser(), decision="held", anchors=anchors, behaviour=event["judged_behaviour"], **about
                )
            )

    def write_pack(self, folder: Path, workers: Workers, models: ModelSet) -> tuple[list[Path], list[str]]:
        """The files written, and why any clip is not among them."""
        results, record, events = self.results, self.record, pl.DataFrame([self.event], self.results.events([]).schema)
        render.weasyprint()
        new_folder(folder)
        log_lookup(results, "incident pack", [record])
        cutting = {}
        for _, scene in scenes_of(results, [record], events):
            names = (f"{scene.seat}-seat", f"{scene.beside.seat}-seat") if scene.other_seat else ("cabin", "road")
            for name, each in zip(names, (scene, scene.beside), strict=True):
                if each.camera == "cabin" or not record.is_flight:
                    cutting[name] = start_clip(results, each, clip_span(scene), workers, models)
        clips, lacking = [], [] if cutting else ["No clip: no camera was recording at this time."]
        for name, task in cutting.items():
            try:
                write_whole(path := folder / f"{name}.mp4", task.result().read_bytes())
                clips.append(path)
            except InputError as error:
                lacking.append(f"No {name} clip: {str(error).replace(self.event['source'], 'the file')}.")

        view = View.of(results, [record], record.is_flight, identify=True, personal=True)
        trip, event = next(pair for pair in view.ranked if pair[1]["event_id"] == self.event["event_id"])
        view.about = set(record.people.values() if event["whose"] == "crew" else filter(None, [trip.person(event)]))
        evidence = gather_stills(results, [record], events, workers, models)
        page = render.to_html(
            view,
            "incident.html",
            paper=True,
            card=cards.make(results, [(trip, event)], evidence)[event["rank"]],
            speed=speed_plot(results.signals(record.trip).track, event_span(event), view.miles),
            footage=record.file_at(event["trip_start_s"], "video", event["seat"]),
            clips={path.name: sha256_of(path) for path in clips},
            lacking=lacking,
        )
        render.write_pdf(pdf := folder / "incident.pdf", page)
        write_whole(
            sums := folder / "SHA256SUMS", "".join(f"{sha256_of(p)}  {p.name}\n" for p in (pdf, *clips)).encode()
        )
        return [pdf, *clips, sums], lacking


def release(results: Results, event_id: str) -> None:
    verdicts, wanted = Verdicts(results), event_id.strip().lower()
    held = {line.id for record in results.records() for line, _, _ in verdicts.holds(record) if line.event_id == wanted}
    if not held:
        raise UsageError(f"event '{event_id}' is not on hold")
    for line_id in held:
        verdicts.undo(line_id, getuser())
