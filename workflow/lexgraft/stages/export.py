"""Write a model of the stage pretrain or embed as a folder for plain `transformers`."""

from lexgraft.config.encoders import ExportJob
from lexgraft.models.checkpoint import load_model
from lexgraft.models.language_export import NoClass, export_language_model
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    original = work.settings(ExportJob).original
    try:
        export_language_model(
            load_model(work.inputs), work.output / "model", original.path if original else None
        )
    except NoClass as reason:
        work.warn(f"Not exported, as {reason}.")
