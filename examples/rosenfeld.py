"""Prints the figures of "Rosenfeld's studies" in the manual, for any corpus.

python examples/rosenfeld.py brown.txt.gz --tokenizer whitespace --documents line
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import stats

import fastcount as fc

MIN_CORPUS_TOKENS = 10_000
NEAR_DISTANCE, FAR_DISTANCE = 10, 1000
MAX_ORDER = 5
MODEL_MIN_COUNT = 3
TRIGGER_MIN_COUNT = 20  # a rarer trigger identifies one document, whatever its score
FREQUENT_WORD_COUNT = 100
APMI_EVENTS = ["A, B", "A, not B", "not A, B", "not A, not B"]


def print_table(title, header, rows):
    """Print a Markdown table."""
    print(f"\n{title}\n")
    alignments = ["---"] + ["--:"] * (len(header) - 1)
    for row in [header, alignments, *rows]:
        print("| " + " | ".join(map(str, row)) + " |")


def format_number(value, digit_count):
    return "none" if value is None else f"{value:,.{digit_count}f}"


def get_column(table, name):
    return table[name].to_numpy()


def list_pairs(triggers):
    return list(zip(triggers["trigger"].to_pylist(), triggers["target"].to_pylist(), strict=True))


def print_information_by_distance(corpus, distances):
    rows = [
        [
            row["distance"],
            f"{row['singletons'] / max(row['pairs'], 1):.1%}",
            *(format_number(row[name], 4) for name in ("mi", "mi_chance", "mi_excess")),
        ]
        for row in fc.profile(corpus, distances).to_pylist()
    ]
    header = ["Distance", "Pairs seen once", "MI", "Permutation baseline", "Excess"]
    print_table("MI by distance", header, rows)

    rows = [
        [
            row["distance"],
            *(format_number(row[name], 1) for name in ("perplexity", "unigram_perplexity")),
            *(format_number(row[name], 4) for name in ("gain", "gain_stderr")),
            "yes" if row["gain_stderr"] and row["gain"] > 2 * row["gain_stderr"] else "no",
        ]
        for row in fc.cross_entropy(*corpus.split(0.9), distances).to_pylist()
    ]
    header = ["Distance", "Perplexity", "Unigram perplexity", "Gain", "Standard error", "Informs"]
    print_table("Held-out gain by distance", header, rows)


def print_edge_rules(corpus, distances):
    rows = []
    for edges in ("drop", "pad", "align"):
        columns = fc.profile(corpus, distances, edges=edges).to_pydict()
        perplexities = [format_number(value, 1) for value in columns["perplexity"]]
        excesses = [format_number(value, 4) for value in columns["mi_excess"]]
        rows.append([edges, *perplexities, *excesses])
    quantities = ("Training perplexity", "Excess MI")
    header = [f"{quantity} at {distance}" for quantity in quantities for distance in distances]
    print_table("Edge rules", ["Edges", *header], rows)


def print_entropy_by_order(entropies):
    rows = [
        [
            row["order"],
            f"{row['singletons'] / max(row['total'], 1):.1%}",
            format_number(row["conditional_entropy"], 2),
            format_number(row["held_out_cross_entropy"], 2),
            format_number(row["held_out_perplexity"], 1),
        ]
        for row in entropies.to_pylist()
    ]
    header = ["Order", "Seen once", "Training entropy", "Held-out entropy", "Held-out perplexity"]
    print_table("Entropy by order", header, rows)


def print_apmi_terms(corpus, triggers):
    event_count = int(corpus.frequencies.sum())
    counts, history_counts, target_counts = (
        get_column(triggers, name) for name in ("count", "history_count", "target_count")
    )
    neither_counts = event_count - history_counts - target_counts + counts
    event_counts = [counts, history_counts - counts, target_counts - counts, neither_counts]
    probabilities = np.mean(event_counts, axis=1) / event_count
    terms = np.array(fc.measures.apmi_terms(counts, history_counts, target_counts, event_count))
    shares = terms.sum(axis=1) / terms.sum()
    rows = [
        [event, f"{probability:.6f}", f"{share:+.2f}"]
        for event, probability, share in zip(APMI_EVENTS, probabilities, shares, strict=True)
    ]
    title = f"The four terms, over the best 6 triggers of each word ({len(triggers):,} pairs)"
    print_table(title, ["Event", "Mean probability", "Share of apMI"], rows)


def print_measure_agreement(corpus, triggers):
    apmi_pairs, rows = set(list_pairs(triggers)), []
    for measure in ("local_mi", "pmi"):
        shared_pairs = apmi_pairs.intersection(list_pairs(fc.triggers(corpus, by=measure)))
        correlation = stats.spearmanr(get_column(triggers, "apmi"), get_column(triggers, measure))
        share = len(shared_pairs) / len(apmi_pairs)
        rows.append([measure, f"{share:.1%}", f"{correlation.statistic:.3f}"])
    header = ["Ranking", "Same pairs chosen", "Rank correlation on apMI's pairs"]
    print_table("Agreement with apMI", header, rows)


def find_strongest_pair(triggers):
    return triggers.slice(get_column(triggers, "apmi").argmax(), 1).to_pylist()[0]


def print_best_triggers(positive, negative):
    is_self_trigger = get_column(positive, "trigger") == get_column(positive, "target")
    is_frequent = get_column(positive, "target_count") >= FREQUENT_WORD_COUNT
    print(
        f"\nA word is its own best trigger for {is_self_trigger.mean():.1%} of the "
        f"{len(positive):,} words that have one,\nand for {is_self_trigger[is_frequent].mean():.1%}"
        f" of the {is_frequent.sum():,} seen {FREQUENT_WORD_COUNT} times or more."
    )
    rows = []
    for kind, triggers in (("positive", positive), ("negative", negative)):
        strongest = find_strongest_pair(triggers)
        pair = f"{strongest['trigger']!r} → {strongest['target']!r}"
        apmi_sum = f"{get_column(triggers, 'apmi').sum():.4f}"
        rows.append([kind, f"{len(triggers):,}", apmi_sum, pair, f"{strongest['apmi']:.5f}"])
    header = ["Kind", "Words", "Sum of apMI", "Strongest", "Its apMI"]
    print_table("Each word's best trigger", header, rows)


def print_decay(decay, trigger, target):
    rows = [
        [row["bucket"], f"{row['events']:,}", row["count"], format_number(row["probability"], 6)]
        for row in decay.to_pylist()
    ]
    header = ["Distance", "Events", "Count", "Probability"]
    print_table(f"{target!r} after {trigger!r}", header, rows)


def split_train_dev_test(corpus):
    """Return three lower-cased corpora. Of every ten documents, the last two are held out."""
    if corpus.vocabulary is not None:
        corpus = corpus.map(str.lower)
    ids, offsets = corpus.to_numpy(), corpus.offsets
    if len(offsets) <= 10:
        offsets = np.linspace(0, len(ids), 101).astype(int)
    documents, parts = np.split(ids, offsets[1:-1]), []
    for remainders in (range(8), [8], [9]):
        part = [document for index, document in enumerate(documents) if index % 10 in remainders]
        part_offsets = np.cumsum([0, *map(len, part)])
        parts.append(fc.Corpus(np.concatenate(part), part_offsets, corpus.vocabulary, corpus.eos))
    return parts


def find_other_word_triggers(corpus, per_word=3, **options):
    """Return the best triggers of each target, without the target itself."""
    triggers = fc.triggers(corpus, per_word=per_word + 1, **options)
    triggers = triggers.filter(get_column(triggers, "trigger") != get_column(triggers, "target"))
    targets = get_column(triggers, "target")
    # The rows of a target are adjacent, so a row is among the first if its target changed recently.
    is_among_best = np.ones(len(targets), bool)
    is_among_best[per_word:] = targets[per_word:] != targets[:-per_word]
    return triggers.filter(is_among_best)


def print_model_parts(train, dev, test):
    model = fc.lm.train(train, dev, min_count=MODEL_MIN_COUNT)
    rows = [
        [row["part"], f"{row['perplexity']:.1f}", f"{row['reduction']:.1%}"]
        for row in model.contributions(test).to_pylist()
    ]
    print_table("The default model, on held-out text", ["Part", "Perplexity", "Reduction"], rows)


def select_trigger_sets(train):
    """Return equally many triggers for each way of choosing them, by name."""
    frequent_words = train.prune(min_count=TRIGGER_MIN_COUNT)
    trigger_sets = {
        measure: find_other_word_triggers(frequent_words, by=measure)
        for measure in ("apmi", "local_mi", "pmi")
    }
    trigger_sets["negative only"] = find_other_word_triggers(frequent_words, repelled=True)
    pair_count = min(map(len, trigger_sets.values()))
    selected = {"none": trigger_sets["apmi"][:0]}
    for name, triggers in trigger_sets.items():
        measure = name if name in triggers.column_names else "apmi"
        selected[name] = triggers.sort_by([(measure, "descending")])[:pair_count]
    return selected


def print_trigger_sets(train, test, seed_count):
    trigger_sets, rows = select_trigger_sets(train), []
    settings = {"min_count": MODEL_MIN_COUNT, "cache": False, "distances": ()}
    for name, triggers in trigger_sets.items():
        models = [
            fc.lm.train(train, seed=seed, triggers=triggers, **settings)
            for seed in range(seed_count)
        ]
        perplexities = [model.perplexity(test) for model in models]
        spread = f"{min(perplexities):.2f} to {max(perplexities):.2f}"
        rows.append([name, f"{len(triggers):,}", f"{np.mean(perplexities):.2f}", spread])
        if name == "apmi":
            gains = models[0].trigger_gains(test)
    header = ["Chosen by", "Pairs", "Perplexity", "Range"]
    print_table(f"Triggers by each measure, over {seed_count} seeds", header, rows)
    print_gain_by_apmi(trigger_sets["apmi"], gains)


def print_gain_by_apmi(triggers, gain_table):
    gain_by_pair = dict(zip(list_pairs(gain_table), gain_table["gain"].to_pylist(), strict=True))
    gains = np.array([gain_by_pair[pair] for pair in list_pairs(triggers)])
    apmi = get_column(triggers, "apmi")
    pearson = stats.pearsonr(apmi, gains).statistic
    spearman = stats.spearmanr(apmi, gains).statistic
    print(f"\napMI against held-out gain: Pearson {pearson:.2f}, Spearman {spearman:.2f}.")
    rows = [
        [number, f"{quintile.sum():,.0f}", f"{(quintile > 0).mean():.0%}"]
        for number, quintile in enumerate(np.array_split(gains, 5), 1)
    ]
    header = ["Quintile", "Bits gained", "Pairs that gain"]
    print_table("Held-out gain by quintile of apMI, highest first", header, rows)


def create_parser():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("source", nargs="?", help="by default, Python's language reference")
    parser.add_argument("--tokenizer", default="words")
    parser.add_argument("--documents", default="file")
    parser.add_argument("--pair", nargs=2, metavar=("TRIGGER", "TARGET"), help="for the decay")
    parser.add_argument("--plots", type=Path, metavar="DIRECTORY", help="write three PNG files")
    parser.add_argument(
        "--seeds", type=int, default=0, help="also train language models, with this many seeds"
    )
    return parser


def main():
    parser = create_parser()
    options = parser.parse_args()
    if options.source:
        corpus = fc.read(options.source, tokenizer=options.tokenizer, documents=options.documents)
    else:
        corpus = fc.example()
    far_distance = min(FAR_DISTANCE, int(np.diff(corpus.offsets).max()) // 2)
    if far_distance < 2 or len(corpus) < MIN_CORPUS_TOKENS:
        parser.error(f"the studies need {MIN_CORPUS_TOKENS:,} tokens, and a document of 4 or more")
    near_distance = min(NEAR_DISTANCE, far_distance - 1)

    singleton_share = np.count_nonzero(corpus.frequencies == 1) / len(corpus)
    print(f"{corpus.describe()}. Words seen once: {singleton_share:.1%} of the tokens.")
    print_information_by_distance(corpus, sorted({1, 2, near_distance, far_distance}))
    print_edge_rules(corpus, [near_distance, far_distance])
    entropies = fc.compute_ngram_entropy(corpus, MAX_ORDER)
    print_entropy_by_order(entropies)

    triggers, best_triggers = fc.triggers(corpus), fc.triggers(corpus, per_word=1)
    print_apmi_terms(corpus, triggers)
    print_measure_agreement(corpus, triggers)
    print_best_triggers(best_triggers, fc.triggers(corpus, per_word=1, repelled=True))
    strongest = find_strongest_pair(best_triggers)
    trigger, target = options.pair or (strongest["trigger"], strongest["target"])
    decay = fc.trigger_decay(corpus, trigger, target)
    print_decay(decay, trigger, target)

    if options.plots:
        profile = fc.profile(corpus, fc.log_spaced(far_distance))
        fc.plot.profile(profile, options.plots / "profile.png")
        fc.plot.ngram_entropy(entropies, options.plots / "ngram-entropy.png")
        fc.plot.trigger_decay(decay, options.plots / "decay.png")
    if options.seeds:
        train, dev, test = split_train_dev_test(corpus)
        print_model_parts(train, dev, test)
        print_trigger_sets(train, test, options.seeds)


if __name__ == "__main__":
    main()
