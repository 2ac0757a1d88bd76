"""What users stored with a release opens whole. The files under stored/ must never be edited."""

import json
import shutil
from pathlib import Path

import msgspec
from classroom import grade

from grader.outputs.folder import earlier_record

STORED = Path(__file__).parent / "stored" / "format1"


def test_results_open_whole():
    stored = json.loads((STORED / "results.json").read_bytes())
    assert msgspec.to_builtins(earlier_record(STORED)) == stored


def test_hand_out_rubric_and_overrides_give_the_same_marks(tmp_path):
    shutil.copy(STORED / "results.json", tmp_path)
    for overrides in [[], ["--overrides", STORED / "overrides.csv"]]:
        options = ["--rubric", STORED / "rubric.yaml", *overrides]
        run = grade(STORED / "ada.ipynb", *options, out=tmp_path)
        assert run.totals == {"ada": 82.5}
        assert "Totals changed since the last run: none." in run.said
