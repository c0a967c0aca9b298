from dataclasses import replace

import numpy as np
import vowpalwabbit

from app.learning.policy.vw_text import INTERACTIONS, ExampleWriter, examples
from tests.support.trials import HOUR, SETUP, evenly, instances, takes, trial_of


def test_an_example_has_its_context_one_action_per_variant_and_a_closing_blank_line():
    rows = instances([1], HOUR, segment=5, probability=0.25, failed=True)

    [text] = examples(replace(SETUP, shape=(2, 3)), rows)

    assert text == "shared |Context s5 a0=1 a1=2\n|Variant v0\n0:1:0.25 |Variant v1\n\n"


def test_a_quick_instance_waits_for_the_slower_ones_that_started_before_it():
    rows = instances(0, [np.inf, 1, np.inf, 1], age=[1000 * HOUR, 30, 20, 10], probability=[0.1, 0.2, 0.3, 0.4])

    assert [text.splitlines()[1].split()[0] for text in examples(SETUP, rows)] == ["0:1:0.1", "0:0:0.2"]


def test_vowpal_wabbit_learns_each_segments_winner_from_the_exported_file(tmp_path):
    trial = evenly(trial_of([takes(1), takes(0.4)], [takes(1), takes(2.5)]))
    (tmp_path / "export.vw").write_text("".join(examples(trial.setup, trial.experience())))

    workspace = vowpalwabbit.Workspace(
        arg_list=["--cb_explore_adf", *INTERACTIONS.split(), "-l", "0.1", "--quiet", "-d", str(tmp_path / "export.vw")]
    )

    writer = ExampleWriter(trial.setup)
    assert [np.argmax(workspace.predict(writer.unlabelled(segment))) for segment in (0, 1)] == [1, 0]
    workspace.finish()
