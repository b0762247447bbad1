"""Measure the supplement's targets on an experiment of your own that has replicates to spare."""

import argparse
from pathlib import Path

from candorseq.cache import Cache
from candorseq.errors import InputError
from candorseq.parallel import Workers
from candorseq.readers import read_experiment
from candorseq.settings import Question
from candorseq.validation import targets
from candorseq.validation.replicates import from_experiment
from candorseq.validation.studies import Studies
from candorseq.validation.trials import Plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts")
    parser.add_argument("samples")
    parser.add_argument("--condition", required=True, help="the sheet's column of two groups")
    parser.add_argument("--reference", required=True, help="the baseline group")
    parser.add_argument("--block", help="the sheet's column of donors, for pairs")
    parser.add_argument("--name", default="experiment", help="also seeds the splits")
    parser.add_argument("--cache", type=Path, default=Path("build/validation"))
    options = parser.parse_args()
    question = Question(options.condition, options.reference, block=options.block)
    try:
        experiment = read_experiment(options.counts, options.samples)
        source = from_experiment(options.name, experiment, question)
    except InputError as error:
        parser.error(str(error))
    studies = Studies(Cache(options.cache), Workers(), Plan(held_out_splits=8), (lambda: source,))
    for target in targets.all_but_knock_down(studies, source.name):
        print(f"{'Met' if target.met else 'Missed'}: {target.goal}\n    {target.measured}")


if __name__ == "__main__":
    main()
