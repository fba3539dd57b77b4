"""A MIDI file as note and time events, one word each."""

from collections.abc import Iterator
from typing import Any

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import open_bytes
from lexgraft.errors import UserError

STEPS_A_SECOND = 100
LONGEST_WAIT = 100
# Longer rests say nothing more, and a damaged file can hold years of one.
LONGEST_REST = 30 * STEPS_A_SECOND
DRUM_CHANNEL = 9


def read_midi(file: DataFile) -> Iterator[str]:
    try:
        import mido
    except ImportError:
        raise UserError(f"{file.path}: reading MIDI needs `pip install mido`") from None
    with open_bytes(file) as stream:
        try:
            messages = list(mido.MidiFile(file=stream, clip=True))
        except Exception as error:  # mido has no error class of its own
            raise UserError(f"{file.path}: not a readable MIDI file ({error!r})") from None
    yield " ".join(events(messages))


def events(messages: list[Any]) -> Iterator[str]:
    """`on_60`, `off_60`, `drum_36`, `wait_25` in hundredths of a second, and `velocity_0` to 31."""
    seconds, written, velocity = 0.0, None, None
    for message in messages:
        seconds += message.time
        if message.type not in ("note_on", "note_off"):
            continue
        starts = message.type == "note_on" and message.velocity > 0
        if message.channel == DRUM_CHANNEL and not starts:
            continue
        # Rounding the clock, not each gap, keeps the errors from adding up.
        now = round(seconds * STEPS_A_SECOND)
        rest = 0 if written is None else min(now - written, LONGEST_REST)
        written = now
        for left in range(rest, 0, -LONGEST_WAIT):
            yield f"wait_{min(left, LONGEST_WAIT)}"
        if starts and velocity != message.velocity // 4:
            velocity = message.velocity // 4
            yield f"velocity_{velocity}"
        kind = "drum" if message.channel == DRUM_CHANNEL else "on" if starts else "off"
        yield f"{kind}_{message.note}"
