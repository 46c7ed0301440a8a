"""`harbench predict`"""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from harbench.cli import signal_options as signal
from harbench.cli.printing import say
from harbench.errors import HarbenchError


def command(
    saved: Annotated[
        Path,
        Argument(
            metavar="SAVED", help="A folder from `evaluate --save-model`. It runs code: trust it first."
        ),
    ],
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="CSV, TSV or Parquet files, or folders of them.")
    ],
    subject: Annotated[str | None, signal.option("COL", "The column that tells people apart.")] = None,
    time: signal.Time = None,
    time_unit: signal.TimeUnit = None,
    time_format: signal.TimeFormat = None,
    timezone: signal.Timezone = None,
    rate: signal.Rate = None,
    acc: signal.Acc = "",
    acc_unit: signal.AccUnit = None,
    gravity: signal.Gravity = True,
    gyro: signal.Gyro = "",
    gyro_unit: signal.GyroUnit = None,
    placement: signal.Placement = None,
    preset: signal.Preset = None,
    encoding: signal.Encoding = None,
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Default: stdout.")] = None,
    json: Annotated[bool, Option("--json", help="Write JSON instead of CSV.")] = False,
) -> None:
    """Label new recordings with a saved model."""
    from harbench.deploy.labelling import as_csv, label_runs
    from harbench.deploy.new_recordings import check_servable, new_windows, recording_files
    from harbench.deploy.saved_model import read_saved
    from harbench.hub.atomic import write_atomically
    from harbench.importing.options import SignalOptions
    from harbench.text import counted

    model = read_saved(saved)
    check_servable(model.input)
    options = SignalOptions(
        time=time,
        time_unit=time_unit,
        time_format=time_format,
        timezone=timezone,
        rate=rate,
        acc=acc,
        acc_unit=acc_unit,
        gravity=gravity,
        gyro=gyro,
        gyro_unit=gyro_unit,
        placement=placement,
        preset=preset,
        encoding=encoding,
    )
    found = recording_files(files, options)
    if out and out.exists():
        inputs = [*(path for own in found.values() for path in own), *saved.iterdir()]
        if not out.is_file() or any(map(out.samefile, inputs)):
            raise HarbenchError(f"--out {out} is one of the inputs, or not a plain file. Choose another.")
    windows = new_windows(found, options, subject, model.input)
    for note in windows.notes:
        say(note)
    predictions = label_runs(saved, model, windows.runs)
    content = (
        msgspec.json.format(msgspec.json.encode(predictions)) + b"\n"
        if json
        else as_csv(predictions).encode()
    )
    if out:
        write_atomically(out, content)
        say(f"Wrote {counted(len(predictions), 'window')} to {out}.")
    else:
        sys.stdout.buffer.write(content)
