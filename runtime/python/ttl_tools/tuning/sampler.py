"""Optuna, as a script that answers lines of JSON. It imports nothing of ours.

It is a process of its own, since the Python that has Optuna need not be the program's. The argument
has the number of values of each setting. A request has the results since the last one, as
`[indices, score]`, and the answer is the indices to try next. A rejected candidate scores null.
"""

import json
import math
import sys
import warnings


def main() -> None:
    import optuna

    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # A number's neighbours are likely to be like it, which cannot be said of other values.
    space = {
        str(at): optuna.distributions.IntDistribution(0, count - 1)
        if is_ordered
        else optuna.distributions.CategoricalDistribution(range(count))
        for at, (count, is_ordered) in enumerate(json.loads(sys.argv[1]))
    }
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0, multivariate=True))
    print("ready", flush=True)
    for request in sys.stdin:
        for indices, score in json.loads(request):
            study.add_trial(
                optuna.trial.create_trial(
                    params=dict(zip(space, indices, strict=True)),
                    distributions=space,
                    value=math.inf if score is None else score,
                )
            )
        trial = study.ask(space)
        study.tell(trial, state=optuna.trial.TrialState.FAIL)
        print(json.dumps([trial.params[name] for name in space]), flush=True)


if __name__ == "__main__":
    main()
