"""The names of commands and flags, which scripts depend on."""

import click
import pytest

from fastcount.cli.group import run_fastcount

RESOURCE_FLAGS = "--threads --memory --quiet -q"
READER_FLAGS = (
    "--input-format --attribute --keep-tags "
    "--tokenizer --lowercase --no-lowercase --documents --encoding --column --dtype --eos "
    f"--vocabulary --map --stopwords --min-word-count --max-words --prune-mode {RESOURCE_FLAGS}"
)
PAIR_FLAGS = "--distance -d --window -w --weights --strategy"
BOOLEAN_FLAGS = "--boolean-window --per-document"
NODE_FLAGS = "--word --left --right --all -n --output -o"
EXPECTED_FLAGS = {
    "demo": "",
    "encode": f"--output -o {READER_FLAGS}",
    "count": "--output -o --measure -m --word --w1 --min-count --by-distance --decode --no-decode "
    f"--format --vocab-output --scheduler {PAIR_FLAGS} {BOOLEAN_FLAGS} {READER_FLAGS}",
    "top": "--number -n --by --word --w1 --min-count --repelled --measure -m --output -o "
    f"{PAIR_FLAGS} {BOOLEAN_FLAGS} {READER_FLAGS}",
    "collocates": "--by --number --min-count --min-document-count --measure -m --by-position "
    f"{NODE_FLAGS} {READER_FLAGS}",
    "concordance": f"--near --width --limit {NODE_FLAGS} {READER_FLAGS}",
    "merge": f"--output -o --measure -m {RESOURCE_FLAGS}",
    "entropy": "--test --max-order --min-count --plot --estimator --output -o "
    f"{PAIR_FLAGS} {READER_FLAGS}",
    "profile": "--distance -d --log-spaced --estimator --edges --chance --no-chance --plot "
    f"--output -o --scheduler {READER_FLAGS}",
    "triggers": "--word --target --history --per-word -n --by --min-count --repelled --decay "
    f"--decay-by --plot --output -o {READER_FLAGS}",
    "bench": f"--repeats --plot --output -o {PAIR_FLAGS} {READER_FLAGS}",
    "lm train": "--output -o --dev --min-count --maxent --no-maxent --cache --no-cache --optimizer "
    f"--iterations --seed {READER_FLAGS}",
    "lm score": f"--output -o {READER_FLAGS}",
}


def iter_commands(group, prefix=""):
    for name, command in group.commands.items():
        assert command.name == name
        if isinstance(command, click.Group):
            yield from iter_commands(command, f"{name} ")
        else:
            yield prefix + name, command


COMMANDS = dict(iter_commands(run_fastcount))


@pytest.mark.parametrize("name", EXPECTED_FLAGS)
def test_flag_names(name):
    options = [option for option in COMMANDS[name].params if isinstance(option, click.Option)]
    flags = [flag for option in options for flag in (*option.opts, *option.secondary_opts)]
    assert sorted(flags) == sorted(EXPECTED_FLAGS[name].split())


@pytest.mark.parametrize("name", COMMANDS)
def test_help_describes_every_parameter(run_cli, name):
    help_text = run_cli(f"{name} --help").stdout
    for parameter in COMMANDS[name].params:
        assert parameter.help
        assert (parameter.metavar or parameter.opts[0]) in help_text


def test_misspelled_command_gets_a_suggestion(run_cli):
    assert "'entropy'" in run_cli("entropi a.txt", status=2).stderr


def test_help_imports_no_array_library(run_python):
    program = (
        "import sys; from fastcount.cli import main; sys.argv[1:] = ['--help']; main();"
        "print({'numpy', 'pyarrow', 'rich'} & set(sys.modules))"
    )
    assert run_python(program).endswith("set()\n")
