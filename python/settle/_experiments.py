"""Experiments from configs, and compiling their kernels ahead."""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._devices import open_device
from ._library import call, interruptible, text, warn
from ._pictures import File

Config = Mapping[str, Any] | File


def _pass_on_warning(event: Any) -> bool:
    if event.warning:
        warn(text(event.warning))
    return True


def _conduct(config: Config, changes: Mapping[str, Any] | None, **flags: object) -> None:
    if isinstance(config, Mapping):
        experiment = call("experiment_parse", json.dumps(config, default=os.fspath))
    else:
        experiment = call("experiment_open", os.fspath(config))
    try:
        for name, value in (changes or {}).items():
            call("experiment_set", experiment, name, json.dumps(value, default=os.fspath))
        for flag, value in flags.items():
            if value:
                call("experiment_flag", experiment, flag, str(value))
        with interruptible("settle_event_callback", _pass_on_warning) as callback:
            call("experiment_run", experiment, callback, None)
    finally:
        call("experiment_free", experiment)


def run(
    config: Config,
    out: File | None = None,
    *,
    changes: Mapping[str, Any] | None = None,
    device: str | None = None,
    resume: bool = False,
) -> dict[str, Any]:
    """Runs an experiment, and returns its result.json. `changes` are as for --set."""
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch if out is None else out)
        _conduct(config, changes, out=directory, device=device, resume=resume)
        summary: dict[str, Any] = json.loads((directory / "result.json").read_text("utf-8"))
        return summary


def compile_kernels(
    config: Config | None = None,
    *,
    changes: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> None:
    """Fills the cache with the kernels of an experiment, or else with the usual ones."""
    if config is not None:
        _conduct(config, changes, device=device, compile=True)
        return
    with interruptible("settle_line_callback", lambda _: True) as callback:
        call("compile", open_device(device), callback, None)
