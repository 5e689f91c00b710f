"""`kirtand devices`: each input's stable name, and a level for each of its channels."""

import argparse
import json
from contextlib import closing

from kirtand.audio.levels import SILENT_DB
from kirtand.audio.microphone import Device, InputError, PortAudio, channel_levels_db
from kirtand.bench.terminal import say

_LISTEN_S = 0.6
_BAR = 30
_BUSY = "An input that is in use is not listed. While kirtand is running, its setup page shows that one's levels."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one object, of names and levels in dBFS")
    parser.add_argument("--skip", action="append", default=[], metavar="NAME", help="leave this input alone")


def run(args: argparse.Namespace) -> int:
    with closing(PortAudio()) as audio:
        levels = {device: _levels_db(audio, device) for device in audio.devices if device.name not in args.skip}
    if args.json:
        print(json.dumps({device.name: channels for device, channels in levels.items()}))
        return 0
    for device, channels in levels.items():
        say(f'"{device.name}"  {device.rate_hz} Hz{"" if channels else ", cannot be opened"}')
        for number, level_db in enumerate(channels, 1):
            bar = "#" * round(_BAR * max(0, 1 - level_db / SILENT_DB))
            remark = "silent" if level_db < SILENT_DB else "too loud" if level_db > -0.5 else ""
            print(f"  channel {number:2}  {level_db:4.0f} dBFS  [{bar:{_BAR}}]  {remark}".rstrip())
    print(_BUSY if levels else f"No input was found. {_BUSY}")
    return 0


def _levels_db(audio: PortAudio, device: Device) -> list[float]:
    try:
        return channel_levels_db(audio.listen(device, _LISTEN_S))
    except InputError:
        return []
